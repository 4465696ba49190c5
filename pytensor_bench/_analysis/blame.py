"""The confirmed changes, each narrowed to its guilty commit where a search has found one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pytensor_bench._analysis import recovery
from pytensor_bench._analysis.changes import Trend
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._model.finding import Finding


@dataclass
class Group:
    """What changed between the same two commits."""

    before: str
    after: str
    # Worst first.
    findings: list[Finding] = field(default_factory=list)

    @property
    def present(self) -> list[Finding]:
        return [each for each in self.findings if each.is_present]


def findings(timeline: Timeline, trends: Mapping[str, Trend]) -> list[Finding]:
    """What is still slower or broken comes first, and within that the worst."""
    found = [each for trend in trends.values() for each in _of_series(timeline, trend)]
    return sorted(found, key=lambda each: (not each.is_present, each.badness))


def groups(found: Iterable[Finding]) -> list[Group]:
    by_ends: dict[tuple[str, str], Group] = {}
    for finding in found:
        ends = finding.before, finding.after
        by_ends.setdefault(ends, Group(*ends)).findings.append(finding)
    return list(by_ends.values())


def _of_series(timeline: Timeline, trend: Trend) -> list[Finding]:
    found = [
        replace(each, series=step.series)
        for step in trend.steps
        if step.verdict != "unconfirmed"
        for each in timeline.causes_between(*timeline.ends(step)) or [step]
    ]
    return recovery.with_undone(found)
