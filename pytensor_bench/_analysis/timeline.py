"""The stored results of all machines, arranged along the history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pytensor_bench._model.ancestry import Ancestry
from pytensor_bench._model.finding import Finding
from pytensor_bench._model.series import Series
from pytensor_bench._stats.pairs import Pairs
from pytensor_bench._store.records import Reading, Record


@dataclass(slots=True, eq=False)
class Point:
    """One series on one commit."""

    series: str
    record: Record
    reading: Reading
    # The nearest points behind it: the one that ran or failed, and the one that ran.
    previous: "Point | None" = None
    previous_ok: "Point | None" = None

    @property
    def commit(self) -> str:
        return self.record.commit

    @property
    def is_ok(self) -> bool:
        return self.reading.outcome.status == "ok"

    @property
    def is_telling(self) -> bool:
        """A commit that could not be installed has no era, and says nothing of any one series."""
        return self.reading.outcome.status in ("ok", "broken") and bool(self.record.notes.era)

    @property
    def standing(self) -> float | None:
        """The seconds of a call, if it was timed here beside the direct implementations."""
        return self.record.notes.standings.get(self.series)

    def raw_ratio(self, base: "Point") -> float | None:
        before, after = base.reading.value, self.reading.value
        is_comparable = base.record.machine == self.record.machine
        return after / before if is_comparable and before and after and after * before > 0 else None


@dataclass(frozen=True)
class Search:
    """What was found between two commits. With no causes, the change could not be repeated."""

    base: str
    head: str
    causes: list[Finding]


class Timeline:
    def __init__(
        self, ancestry: Ancestry, records: Iterable[Record], series: Mapping[str, Series]
    ) -> None:
        """It holds only these versions of these series, on the commits that are drawn."""
        self.ancestry, self.series = ancestry, series
        versions = {name: each.version for name, each in series.items()}
        by_commit = defaultdict(list)
        # By series. A guilty commit stays so, even if the search's later end leaves the branch.
        self.searches: dict[str, list[Search]] = {}
        for record in records:
            self._add_searches(record)
            if record.commit in ancestry.drawn:
                by_commit[record.commit].append(record.only(versions.get))
        # For each commit, the nearest one with results along its first parents.
        self._behind: dict[str, str | None] = {}
        for commit, parent in ancestry.parents.items():
            is_measured = parent is None or parent in by_commit
            self._behind[commit] = parent if is_measured else self._behind[str(parent)]
        self.commits = [commit for commit in self._behind if commit in by_commit]
        self.records = {commit: by_commit[commit] for commit in self.commits}

    @cached_property
    def points(self) -> dict[str, dict[str, Point]]:
        """By series, and then by commit, oldest first."""
        found: dict[str, dict[str, Point]] = defaultdict(dict)
        for commit, records in self.records.items():
            for record in records:
                for name, reading in record.readings.items():
                    rival = found[name].get(commit)
                    if not rival or reading.outcome.trust > rival.reading.outcome.trust:
                        found[name][commit] = Point(name, record, reading)
        for points in found.values():
            for point in points.values():
                self._link(point, points)
        return dict(found)

    def ends(self, step: Finding) -> tuple[Point, Point]:
        points = self.points[step.series]
        return points[step.before], points[step.after]

    def pairs_into(self, point: Point) -> Iterator[tuple[Point, Pairs]]:
        """Each earlier point that it has been paired with, on any machine."""
        points = self.points[point.series]
        for record in self.records[point.commit]:
            for base, by_series in record.notes.pairs.items():
                pairs = by_series.get(point.series)
                if pairs and pairs.version == point.reading.version and base in points:
                    yield points[base], pairs

    def pairs_between(self, base: Point, head: Point) -> Pairs | None:
        found = (pairs for other, pairs in self.pairs_into(head) if other is base)
        return max(found, key=lambda pairs: len(pairs.log_ratios), default=None)

    def causes_between(self, base: Point, head: Point, verdict: str = "") -> list[Finding] | None:
        """None until a search has ended: of these two, or of more with a cause between them."""
        searches, leads_to = self.searches.get(head.series, []), self.ancestry.leads_to
        if exact := [
            each for each in searches if (each.base, each.head) == (base.commit, head.commit)
        ]:
            return max((each.causes for each in exact), key=len)
        for search in searches:
            if leads_to(search.base, base.commit) and leads_to(head.commit, search.head):
                inside = [
                    cause
                    for cause in search.causes
                    if leads_to(base.commit, cause.before) and leads_to(cause.after, head.commit)
                ]
                if any(verdict in ("", cause.verdict) for cause in inside):
                    return inside
        return None

    def _add_searches(self, record: Record) -> None:
        for base, by_series in record.notes.causes.items():
            for name, causes in by_series.items():
                reading, series = record.readings.get(name), self.series.get(name)
                if reading and series and reading.version == series.version:
                    found = [replace(cause, series=name) for cause in causes]
                    self.searches.setdefault(name, []).append(Search(base, record.commit, found))

    def _link(self, point: Point, points: dict[str, Point]) -> None:
        commit = self._behind[point.commit]
        while commit and commit not in points:
            commit = self._behind[commit]
        if commit:
            near = points[commit]
            point.previous = near if near.is_telling else near.previous
            point.previous_ok = near if near.is_ok else near.previous_ok
