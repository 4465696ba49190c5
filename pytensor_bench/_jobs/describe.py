"""What the site shows of the code: each workload's Ops, and what a confirmed change did to it."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from pytensor_bench._analysis import changes
from pytensor_bench._analysis.timeline import Point
from pytensor_bench._jobs.job import Job
from pytensor_bench._measure import signature_diff
from pytensor_bench._measure.signer import Signer
from pytensor_bench._measure.target import Target
from pytensor_bench._model.series import Series
from pytensor_bench._model.signature import WHOLE_GRAPH, Signature, differences
from pytensor_bench._store.records import CodeChange
from pytensor_bench._system import console
from pytensor_bench._system.errors import UnavailableError, UnbuildableError
from pytensor_bench._system.units import count

# One edit can move hundreds of series, and the diffs are stored with the results.
_SERIES_FOR_EACH_STEP, _LONGEST_DIFF, _LONGEST_LINE = 8, 20_000, 200


def list_ops(job: Job, commit: str) -> None:
    """Once for each workload. With a signer they cost nothing, and so are kept up to date."""
    timeline, signer = job.timeline(), job.measurer.signer
    points = [
        point
        for name, own in timeline.points.items()
        if (point := own.get(commit)) and point.is_ok and job.series[name].role == "backend"
        if signer or job.series[name].workload not in timeline.ops
    ]
    if not (chosen := _quickest([job.series[point.series] for point in points])):
        return
    found = (signer or Signer()).of(job.measurer.target(commit), chosen)
    ops = defaultdict(set)
    for series in chosen:
        ops[series.workload] |= found[series.name].parts.get("graph", {}).keys() - {WHOLE_GRAPH}
    if new := {w: sorted(own) for w, own in ops.items() if sorted(own) != timeline.ops.get(w)}:
        with job.store.editing(points[0].record) as notes:
            notes.ops |= new


def diff_steps(job: Job, commits: Collection[str], deadline: float) -> None:
    """For the calls that moved most at each confirmed step."""
    timeline, by_ends = job.timeline(), defaultdict(list)
    for step in changes.worst_first(job.trends()):
        series = job.series[step.series]
        is_call = series.role == "backend" and not series.needs_large_package
        if is_call and step.after in commits and step.verdict in ("slower", "faster"):
            by_ends[step.before, step.after].append(timeline.ends(step)[1])
    lacking = {
        (base, head): own
        for (base, head), points in by_ends.items()
        if (own := [p for p in points[:_SERIES_FOR_EACH_STEP] if not p.code_change(base)])
    }
    if lacking:
        console.note(f"Comparing the generated code at {count(len(lacking), 'step')}")
    texts = _Texts()
    for base, head in sorted(lacking, key=lambda ends: job.ancestry.places[ends[1]]):
        if time.monotonic() < deadline:
            _diff(job, base, lacking[base, head], texts)


class _Texts:
    """The head of one step is often the base of the next, so the last revision's are kept."""

    def __init__(self) -> None:
        self._signer = Signer(is_quiet=True)
        self._target: Target | None = None
        self._known: dict[str, Signature] = {}

    def of(self, target: Target, chosen: Sequence[Series]) -> dict[str, Signature]:
        known = self._known if target == self._target else {}
        found = self._signer.texts(target, [each for each in chosen if each.name not in known])
        self._target, self._known = target, known | found
        return self._known


def _diff(job: Job, base: str, points: list[Point], texts: _Texts) -> None:
    try:
        sides = job.measurer.sides(base, points[0].commit)
    except (UnavailableError, UnbuildableError):
        return
    before, after = (texts.of(side, [job.series[p.series] for p in points]) for side in sides)
    for point in points:
        ends = before[point.series], after[point.series]
        diff = _shortened(signature_diff.diff(*ends))
        change = CodeChange(point.reading.version, tuple(differences(*ends)), diff)
        with job.store.editing(point.record) as notes:
            notes.code.setdefault(base, {})[point.series] = change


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
