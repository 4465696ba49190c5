"""What the site shows of the code: each workload's Ops, and what a confirmed change did to it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.timeline import Point
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import At
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import WHOLE_GRAPH, Signature, differences
from pytensor_bench.model.verdict import OF_SPEED
from pytensor_bench.plans.job import Job
from pytensor_bench.signatures import diff
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.store.records import CodeChange
from pytensor_bench.system import console, cores
from pytensor_bench.system.units import count

# One edit can move hundreds of series, and the diffs are stored with the results.
_SERIES_FOR_EACH_STEP, _LONGEST_DIFF, _LONGEST_LINE = 8, 20_000, 200


_Texts = dict[str, Signature]


@dataclass(frozen=True)
class _Step:
    base: str
    # On the head.
    points: list[Point]
    sides: tuple[Target, Target]


def code(job: Job, processes: Processes, commits: Sequence[str]) -> None:
    """Store the Ops, and a diff for the calls that moved most at each confirmed step."""
    if not job.scheduler.has_time():
        return
    steps = _lacking_diffs(job, processes, commits)
    wanted: dict[Target, dict[Series, None]] = defaultdict(dict)
    for step in steps:
        for side in step.sides:
            wanted[side] |= dict.fromkeys(job.series[point.series] for point in step.points)
    if steps:
        console.note(f"Comparing the generated code at {count(len(steps), 'step')}")

    def read(target: Target) -> _Texts:
        found = Signer(True, job.scheduler.seconds_left).texts(target, list(wanted[target]))
        return found if job.scheduler.has_time() else {}

    with ThreadPool(cores.for_building()) as threads:
        reading = threads.map_async(read, list(wanted), chunksize=1)
        list_ops(job, processes, commits[-1])
        texts = dict(zip(wanted, reading.get(), strict=True))
    for step in steps:
        if all(texts[side] for side in step.sides):
            _store_diffs(job, step, *(texts[side] for side in step.sides))


def list_ops(job: Job, processes: Processes, commit: str) -> None:
    """Once for each workload. With signatures they cost nothing, and so are kept up to date."""
    timeline = job.timeline()
    points = [
        point
        for name, own in timeline.points.items()
        if (point := own.get(commit)) and point.is_ok and job.series[name].role == "backend"
        if job.code or job.series[name].workload not in timeline.ops
    ]
    chosen = _quickest([job.series[point.series] for point in points])
    if not (chosen and isinstance(target := processes.target(At(commit)), Target)):
        return
    signer = Signer(seconds_left=job.scheduler.seconds_left)
    found = (signer.of if job.code else signer.afresh)(target, chosen)
    if not job.scheduler.has_time():
        return
    ops: dict[str, set[str]] = defaultdict(set)
    for series in chosen:
        ops[series.workload] |= found[series.name].parts.get("graph", {}).keys() - {WHOLE_GRAPH}
    # A series that can't be read does not wipe out what is known.
    listed = {w: sorted(own) or timeline.ops.get(w, []) for w, own in ops.items()}
    if new := {w: own for w, own in listed.items() if own != timeline.ops.get(w)}:
        with job.store.editing(points[0].record) as notes:
            notes.ops |= new


def _lacking_diffs(job: Job, processes: Processes, commits: Sequence[str]) -> list[_Step]:
    timeline, by_ends = job.timeline(), defaultdict(list)
    for step in changes.worst_first(job.trends()):
        series = job.series[step.series]
        is_call = series.role == "backend" and not series.needs_large_package
        if is_call and step.after in commits and step.verdict in OF_SPEED:
            by_ends[step.before, step.after].append(timeline.ends(step)[1])
    found = []
    for (base, head), points in by_ends.items():
        own = [each for each in points[:_SERIES_FOR_EACH_STEP] if not each.code_change(base)]
        if own and (sides := processes.targets(At(base), At(head))):
            found.append(_Step(base, own, sides))
    return found


def _store_diffs(job: Job, step: _Step, base: _Texts, head: _Texts) -> None:
    for point in step.points:
        ends = base[point.series], head[point.series]
        text = _shortened(diff.diff(*ends))
        change = CodeChange(point.reading.version, tuple(differences(*ends)), text)
        with job.store.editing(point.record) as notes:
            notes.code.setdefault(step.base, {})[point.series] = change


def _shortened(diff: str) -> str:
    diff = re.sub(rf"(?m)^(.{{{_LONGEST_LINE}}}).+", r"\1 ...", diff)
    if len(diff) <= _LONGEST_DIFF:
        return diff
    return diff[:_LONGEST_DIFF].rpartition("\n")[0] + "\n... and more"


def _quickest(chosen: Sequence[Series]) -> list[Series]:
    """Those that need no large package. A workload with none of them gets one other."""
    light = [each for each in chosen if not each.needs_large_package]
    covered = {each.workload for each in light}
    rest = {each.workload: each for each in reversed(chosen) if each.workload not in covered}
    return [*light, *rest.values()]
