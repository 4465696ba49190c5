"""Giving each series a value at a commit, by timing only those whose signatures are new."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.measure.question import At
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import Signature
from pytensor_bench.plans import steps
from pytensor_bench.plans.job import Job
from pytensor_bench.system import console
from pytensor_bench.system.units import count


def onto(job: Job, commit: str, chosen: Sequence[Series]) -> None:
    """What has a result there already is not timed again, and still gets its signature."""
    timeline = job.timeline()
    chosen = [each for each in chosen if not _is_signed(timeline, each, commit)]
    if not (chosen and job.scheduler.has_time()):
        return
    own = _signatures(job, commit, chosen)
    twins = _twins(job, commit, [each for each in chosen if each.name in own], own)
    missing = [each for each in chosen if not _has_run(timeline, each, commit)]
    copied = [
        twin
        for each in missing
        if (twin := twins.get(each.name))
        # A failure on either side may be a flake, unless finding the signature has met it too.
        and (not own[each.name].runs or (twin.is_ok and not _has_failed(timeline, each, commit)))
    ]
    _copy(job, copied, commit)
    names = {each.series for each in copied}
    timed = [each for each in missing if each.name not in names]
    label, number = job.ancestry.label(commit), sum(not each.skip for each in timed)
    console.note(f"{label}: {len(copied)} identical, {count(number, 'series')} to time")
    try:
        steps.measure(job, {commit: timed})
    finally:
        _store(job, commit, own, twins)


def fill(job: Job, tip: str) -> None:
    """Every commit between two on which a call has a signature, the newest first."""
    commits, wanted = job.ancestry.behind(tip), defaultdict(list)
    for name, points in job.timeline().points.items():
        signed = [at for at, c in enumerate(commits) if c in points and points[c].signature]
        # Nearly every commit changes the life-cycle series. A search finds theirs.
        for commit in commits[signed[0] : signed[-1]] if signed else ():
            if commit not in points and not job.series[name].is_stage:
                wanted[commit].append(job.series[name])
    for commit in filter(wanted.get, reversed(commits)):
        onto(job, commit, wanted[commit])


def _signatures(job: Job, commit: str, chosen: Sequence[Series]) -> dict[str, Signature]:
    return job.code.of(At(commit), chosen) if job.code else {}


def _twins(
    job: Job, commit: str, chosen: list[Series], own: dict[str, Signature]
) -> dict[str, Point]:
    """For each series, a neighbouring point that runs identical code.

    The neighbour's signature is found again, since a stored one may be of another processor.
    """
    timeline, twins = job.timeline(), dict[str, Point]()
    for side in _sides(timeline, commit):
        by_commit = defaultdict(list)
        for series in (each for each in chosen if each.name not in twins):
            points = timeline.points.get(series.name, {})
            if near := next((points[c] for c in side if c in points), None):
                by_commit[near.commit].append(near)
        for other, near_ones in by_commit.items():
            theirs = _signatures(job, other, [job.series[each.series] for each in near_ones])
            twins |= {
                point.series: point
                for point in near_ones
                if point.is_telling
                and theirs.get(point.series, Signature()).digest == own[point.series].digest
            }
    return twins


def _sides(timeline: Timeline, commit: str) -> Iterator[list[str]]:
    """The commits with results behind it, and then those after it, each the nearest first."""
    leads_to = timeline.ancestry.leads_to
    others = [each for each in timeline.commits if each != commit]
    yield [each for each in reversed(others) if leads_to(each, commit)]
    yield [each for each in others if leads_to(commit, each)]


def _copy(job: Job, points: list[Point], commit: str) -> None:
    by_file = defaultdict(list)
    for point in points:
        by_file[point.record.path].append(point)
    for own in by_file.values():
        names = {point.series for point in own}
        job.store.copy_results(own[0].record, names, commit, job.date_of(commit))


def _store(job: Job, commit: str, own: dict[str, Signature], twins: dict[str, Point]) -> None:
    """A twin's stored digest is taken over, so that the two are equal wherever it was made."""
    points, by_file = job.timeline().points, defaultdict(list)
    for name, signature in own.items():
        twin = twins.get(name)
        digest = (twin and twin.signature) or signature.digest or ""
        for point in filter(None, (points.get(name, {}).get(commit), twin)):
            if point.signature != digest:
                by_file[point.record.path].append((point, digest))
    for entries in by_file.values():
        with job.store.editing(entries[0][0].record) as notes:
            notes.signatures |= {point.series: digest for point, digest in entries}


def _has_run(timeline: Timeline, series: Series, commit: str) -> bool:
    point = timeline.points.get(series.name, {}).get(commit)
    return bool(point and point.is_ok)


def _has_failed(timeline: Timeline, series: Series, commit: str) -> bool:
    point = timeline.points.get(series.name, {}).get(commit)
    return bool(point and point.reading.outcome.status == "broken")


def _is_signed(timeline: Timeline, series: Series, commit: str) -> bool:
    point = timeline.points.get(series.name, {}).get(commit)
    return bool(point and point.signature and (point.is_ok or point.is_copy))
