"""Giving each series a value at a commit, by timing only those whose signatures are new."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import Signature
from pytensor_bench.plans.job import Job
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError, UnbuildableError
from pytensor_bench.system.units import count

# Stores the raw values of some series on a commit, until a deadline.
Measure = Callable[[str, Sequence[Series], float], None]


@dataclass(frozen=True)
class Carrier:
    job: Job
    measure: Measure
    # A commit's date, as asv stores it.
    date_of: Callable[[str], int]

    def __call__(self, commit: str, chosen: Sequence[Series], deadline: float) -> None:
        """What has a result there already is not timed again, and still gets its signature."""
        timeline = self.job.timeline()
        chosen = [each for each in chosen if not _is_signed(timeline, each, commit)]
        if not chosen:
            return
        own = self._signatures(commit, chosen)
        twins = self._twins(timeline, commit, [s for s in chosen if s.name in own], own)
        missing = [each for each in chosen if not _has_run(timeline, each, commit)]
        copied = [
            twin
            for each in missing
            if (twin := twins.get(each.name))
            # A failure on either side may be a flake, unless finding the signature has met it too.
            and (
                not own[each.name].runs or (twin.is_ok and not _has_failed(timeline, each, commit))
            )
        ]
        self._copy(copied, commit)
        names = {each.series for each in copied}
        timed = [each for each in missing if each.name not in names]
        label, number = self.job.ancestry.label(commit), sum(not each.skip for each in timed)
        console.note(f"{label}: {len(copied)} identical, {count(number, 'series')} to time")
        try:
            if timed:
                self.measure(commit, timed, deadline)
        finally:
            self._store(commit, own, twins)

    def fill(self, tip: str, deadline: float) -> None:
        """Every commit between two on which a series has a signature, the newest first."""
        timeline, wanted = self.job.timeline(), defaultdict(list)
        commits = self.job.ancestry.behind(tip)
        for name, points in timeline.points.items():
            signed = [at for at, c in enumerate(commits) if c in points and points[c].signature]
            for commit in commits[signed[0] : signed[-1]] if signed else ():
                if commit not in points:
                    wanted[commit].append(self.job.series[name])
        for commit in filter(wanted.get, reversed(commits)):
            if time.monotonic() > deadline:
                console.note("The time for the commits in between is up. The next run goes on.")
                return
            self(commit, wanted[commit], deadline)

    def _signatures(self, commit: str, chosen: Sequence[Series]) -> dict[str, Signature]:
        try:
            return self.job.measurer.signatures(self.job.measurer.target(commit), chosen)
        except (UnavailableError, UnbuildableError):
            # Measuring it will say so.
            return {}

    def _twins(
        self, timeline: Timeline, commit: str, chosen: list[Series], own: dict[str, Signature]
    ) -> dict[str, Point]:
        """For each series, a neighbouring point that runs identical code.

        The neighbour's signature is found again, since a stored one may be of another processor.
        """
        twins: dict[str, Point] = {}
        for side in self._sides(commit):
            by_commit = defaultdict(list)
            for series in (each for each in chosen if each.name not in twins):
                points = timeline.points.get(series.name, {})
                if near := next((points[c] for c in side if c in points), None):
                    by_commit[near.commit].append(near)
            for other, near_ones in by_commit.items():
                theirs = self._signatures(other, [self.job.series[p.series] for p in near_ones])
                twins |= {
                    point.series: point
                    for point in near_ones
                    if point.is_telling
                    and theirs.get(point.series, Signature()).digest == own[point.series].digest
                }
        return twins

    def _sides(self, commit: str) -> Iterator[list[str]]:
        """The commits with results behind it, and then those after it, each the nearest first."""
        leads_to = self.job.ancestry.leads_to
        others = [each for each in self.job.timeline().commits if each != commit]
        yield [each for each in reversed(others) if leads_to(each, commit)]
        yield [each for each in others if leads_to(commit, each)]

    def _copy(self, points: list[Point], commit: str) -> None:
        by_file = defaultdict(list)
        for point in points:
            by_file[point.record.path].append(point)
        for own in by_file.values():
            names = {point.series for point in own}
            self.job.store.copy_results(own[0].record, names, commit, self.date_of(commit))

    def _store(self, commit: str, own: dict[str, Signature], twins: dict[str, Point]) -> None:
        """A twin's stored digest is taken over, so that the two are equal wherever it was made."""
        points, by_file = self.job.timeline().points, defaultdict(list)
        for name, signature in own.items():
            twin = twins.get(name)
            digest = (twin and twin.signature) or signature.digest or ""
            for point in filter(None, (points.get(name, {}).get(commit), twin)):
                if point.signature != digest:
                    by_file[point.record.path].append((point, digest))
        for entries in by_file.values():
            with self.job.store.editing(entries[0][0].record) as notes:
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
