"""The released types for a change. Each is now a view of a Finding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pytensor_bench._analysis import changes
from pytensor_bench._analysis.steady import Level
from pytensor_bench._analysis.timeline import Point, Timeline
from pytensor_bench._model.finding import Finding
from pytensor_bench._revisions.history import History
from pytensor_bench._stats.pairs import Verdict
from pytensor_bench._store import accepted
from pytensor_bench._store.records import Record
from pytensor_bench._store.watch_state import Alert
from pytensor_bench.reports import _run, _watch
from pytensor_bench.reports.document import Report

WORST_FIRST = ("broken", "slower", "unconfirmed", "fixed", "faster")


@dataclass(eq=False)
class Change:
    base: Point
    head: Point
    kind: str
    verdict: Verdict | None = None
    across_eras: bool = False
    is_gradual: bool = False
    causes: list[Finding] | None = None
    undone_at: Point | None = None

    @property
    def series(self) -> str:
        return self.head.series

    @property
    def ratio(self) -> float | None:
        return self.verdict.ratio if self.verdict else None

    @property
    def badness(self) -> tuple[int, float]:
        return self.step.badness

    @property
    def step(self) -> Finding:
        return Finding(
            "drift" if self.is_gradual else "step",
            self.kind,
            self.base.commit,
            self.head.commit,
            ratio=self.ratio,
            interval=self.verdict.interval if self.verdict else None,
            reason=(self.base if self.head.is_ok else self.head).reading.outcome.reason,
            across_eras=self.across_eras,
            series=self.series,
            undone_at=self.undone_at.commit if self.undone_at else None,
            is_searched=self.causes is not None,
            raw_ratio=self.head.raw_ratio(self.base),
        )


@dataclass
class Course:
    levels: dict[Point, Level] = field(default_factory=dict)
    anchors: dict[Point, Point] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)

    @property
    def steps(self) -> list[Finding]:
        return [change.step for change in self.changes]


@dataclass(frozen=True)
class Entry:
    series: str
    cause: Finding
    undone_at: str | None

    @property
    def is_bad(self) -> bool:
        return self.cause.is_bad

    @property
    def badness(self) -> tuple[bool, int, float]:
        return not self.finding.is_present, *self.cause.badness

    @property
    def finding(self) -> Finding:
        return replace(self.cause, series=self.series, undone_at=self.undone_at)


@dataclass
class Group:
    before: str
    after: str
    entries: list[Entry] = field(default_factory=list)

    @property
    def present(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.finding.is_present]


class Accepted(accepted.Accepted):
    def reason_for(self, entry: Entry, history: History) -> str | None:
        return self.reason(entry.finding, history.label)


def courses(timeline: Timeline, suspects: changes.Suspects = ()) -> dict[str, Course]:
    def change(step: Finding) -> Change:
        ends = timeline.ends(step)
        kind: Any = "open" if step.verdict == "unconfirmed" else step.verdict
        verdict = Verdict(kind, step.ratio, step.interval) if step.ratio else None
        undone_at = timeline.points[step.series].get(step.undone_at or "")
        is_gradual, causes = step.kind == "drift", timeline.causes_between(*ends)
        return Change(*ends, step.verdict, verdict, step.across_eras, is_gradual, causes, undone_at)

    return {
        name: Course(trend.levels, trend.anchors, list(map(change, trend.steps)))
        for name, trend in changes.trends(timeline, suspects).items()
    }


def worst_first(found: dict[str, Course]) -> list[Change]:
    return sorted((c for each in found.values() for c in each.changes), key=lambda c: c.badness)


def groups(changes: Iterable[Change]) -> list[Group]:
    entries = [
        # A cause that goes against the whole change has been made up for by its end.
        Entry(step.series, cause, step.undone_at if cause.verdict == step.verdict else step.after)
        for change in changes
        if (step := change.step).verdict != "unconfirmed"
        for cause in change.causes or [step]
    ]
    found: dict[tuple[str, str], Group] = {}
    for entry in sorted(entries, key=lambda entry: entry.badness):
        ends = entry.cause.before, entry.cause.after
        found.setdefault(ends, Group(*ends)).entries.append(entry)
    return list(found.values())


def alert(history: History, entries: Sequence[Entry], options: Sequence[str]) -> Alert:
    return _watch.alert(history, [entry.finding for entry in entries], options)


def report(
    records: Sequence[Record], units: dict[str, str], changes: Sequence[Change], history: History
) -> Report:
    return _run.report(records, units, [change.step for change in changes], history)
