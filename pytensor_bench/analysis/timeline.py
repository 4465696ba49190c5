"""The stored results of all machines, arranged along the history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.stats.pairs import Pairs, weight
from pytensor_bench.store.records import CodeChange, Reading, Record, SearchNote


@dataclass(slots=True, eq=False)
class Point:
    """One series on one commit."""

    series: str
    record: Record
    reading: Reading
    # The nearest points behind it: the one that ran or failed, and the one that ran.
    previous: "Point | None" = None
    previous_ok: "Point | None" = None
    # Whether a search has found that its failure, or its success, does not repeat.
    is_flaky: bool = False
    # Whether a skip would be for lack of a GPU or of valgrind, and so say nothing of the commit.
    needs_equipment: bool = False

    @property
    def commit(self) -> str:
        return self.record.commit

    @property
    def is_ok(self) -> bool:
        return self.reading.outcome.status == "ok"

    @property
    def is_telling(self) -> bool:
        """Whether it shows if the series runs. A commit that does not install has no era."""
        status = self.reading.outcome.status
        is_lack = status == "unmeasured" or (status == "skipped" and self.needs_equipment)
        return bool(self.record.notes.era) and not (is_lack or self.is_flaky)

    @property
    def standing(self) -> float | None:
        """The seconds of a call, if it was timed here beside the direct implementations."""
        return self.record.standing(self.series, self.reading.version)

    @property
    def signature(self) -> str | None:
        return self.record.notes.signatures.get(self.series)

    @property
    def is_copy(self) -> bool:
        return self.series in self.record.notes.copied

    @property
    def twin(self) -> "Point | None":
        """The nearest point behind it that ran, if both run identical code."""
        near = self.previous_ok if self.is_ok else None
        return near if near and self.signature and self.signature == near.signature else None

    def code_change(self, base: str) -> CodeChange | None:
        """What differs from its code on that commit, if this has been looked at."""
        found = self.record.notes.code.get(base, {}).get(self.series)
        return found if found and found.version == self.reading.version else None

    def raw_ratio(self, base: "Point") -> float | None:
        before, after = base.reading.value, self.reading.value
        is_comparable = base.record.machine == self.record.machine
        return after / before if is_comparable and before and after and after * before > 0 else None


# A base and a head.
Link = tuple[Point, Point]


@dataclass(frozen=True)
class StoredSearch:
    """What was found between two commits. With no causes, the change could not be repeated."""

    base: str
    head: str
    causes: list[Finding]
    note: SearchNote

    def is_about(self, base: Point, head: Point, verdict: str) -> bool:
        is_between = (self.base, self.head) == (base.commit, head.commit)
        return is_between and (not verdict or self.note.verdict in (None, verdict))


class Timeline:
    def __init__(
        self,
        ancestry: Ancestry,
        records: Iterable[Record],
        series: Mapping[str, Series],
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        """It holds only these versions of these series, on the commits that are drawn.

        Pairs are read at the `thresholds` of their series, or without those as they are stored.
        """
        self.ancestry, self.series, self._thresholds = ancestry, series, thresholds or {}
        versions = {name: each.version for name, each in series.items()}
        self._stored, by_commit = list(records), defaultdict(list)
        for record in self._stored:
            if record.commit in ancestry.drawn:
                by_commit[record.commit].append(record.only(versions.get))
        if len(ancestry.tips) > 1:
            self.ancestry = ancestry.watching(
                {r.commit for r in self._stored if r.notes.is_watched}
            )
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
                    if not rival or record.rank(name) > rival.record.rank(name):
                        found[name][commit] = Point(name, record, reading)
        for name, points in found.items():
            for search in self.searches.get(name, ()):
                if flaky := _flaky_end(search, points):
                    flaky.is_flaky = True
            needs_equipment = self.series[name].role in ("gpu", "instructions")
            for point in points.values():
                point.needs_equipment = needs_equipment
                self._link(point, points)
        return dict(found)

    @cached_property
    def searches(self) -> dict[str, list[StoredSearch]]:
        """By series. A guilty commit stays so, even if the search's later end leaves the branch."""
        found = defaultdict(list)
        for record in self._stored:
            for base, by_series in record.notes.searches.items():
                for name, note in by_series.items():
                    if name in self.series and note.version == self.series[name].version:
                        causes = [replace(c, series=name) for c in record.notes.causes[base][name]]
                        found[name].append(StoredSearch(base, record.commit, causes, note))
        return dict(found)

    @cached_property
    def ops(self) -> dict[str, list[str]]:
        """By workload, the Ops in its graphs on the newest commit that lists any."""
        records = (record for own in self.records.values() for record in own)
        return {name: ops for record in records for name, ops in record.notes.ops.items()}

    def behind(self, commit: str) -> str | None:
        """The nearest commit with results along its first parents."""
        return self._behind[commit]

    def old_finding(self, series: str, commit: str) -> Finding | None:
        """What a search of any version has laid on the commit, if it is still stored."""
        for record in self._stored:
            for by_series in record.notes.causes.values():
                for cause in by_series.get(series, ()):
                    if cause.after == commit and cause.is_bad:
                        return replace(cause, series=series)
        return None

    def ends(self, step: Finding) -> tuple[Point, Point]:
        points = self.points[step.series]
        return points[step.before], points[step.after]

    def since(self, finding: Finding) -> list[Point]:
        """The points of its series from its commit on, along its branch."""
        points = self.points.get(finding.series, {}).values()
        return [point for point in points if self.ancestry.follows(point.commit, finding.after)]

    def pairs_into(self, point: Point, machine: str = "") -> Iterator[tuple[Point, Pairs]]:
        """Each earlier point that it has been paired with, on this machine or on any."""
        points = self.points[point.series]
        for record in self.records[point.commit]:
            if machine and record.machine != machine:
                continue
            for base, by_series in record.notes.pairs.items():
                pairs = by_series.get(point.series)
                if pairs and pairs.version == point.reading.version and base in points:
                    yield (
                        points[base],
                        pairs.at(self._thresholds.get(point.series, pairs.threshold)),
                    )

    def pairs_between(self, base: Point, head: Point, machine: str = "") -> Pairs | None:
        """The best set. Processors can differ on a ratio, so their pairs are never pooled."""
        found = [pairs for other, pairs in self.pairs_into(head, machine) if other is base]
        if len(found) > 1:
            found.sort(key=weight)
        return found[-1] if found else None

    def causes_between(self, base: Point, head: Point, verdict: str = "") -> list[Finding] | None:
        """None until a search has ended: of these two, or of more with a cause between them."""
        searches, leads_to = self.searches.get(head.series, []), self.ancestry.leads_to
        if exact := [each for each in searches if each.is_about(base, head, verdict)]:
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

    def _link(self, point: Point, points: dict[str, Point]) -> None:
        commit = self._behind[point.commit]
        while commit and commit not in points:
            commit = self._behind[commit]
        if commit:
            near = points[commit]
            point.previous = near if near.is_telling else near.previous
            point.previous_ok = near if near.is_ok and not near.is_flaky else near.previous_ok


def _flaky_end(search: StoredSearch, points: Mapping[str, Point]) -> Point | None:
    """While it still holds the result that did not repeat. Format 1 blames the failure."""
    base, head = points.get(search.base), points.get(search.head)
    if search.causes or not (base and head) or base.is_ok == head.is_ok:
        return None
    if not search.is_about(base, head, "fixed" if head.is_ok else "broken"):
        return None
    return points.get(search.note.flaky or "", base if head.is_ok else head)
