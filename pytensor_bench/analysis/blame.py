"""The confirmed changes, each narrowed to its guilty commit where a search has found one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pytensor_bench.analysis import recovery
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict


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
    names = dict.fromkeys([*trends, *timeline.searches])
    found = [each for n in names for each in _of_series(timeline, n, trends.get(n, Trend()))]
    return sorted(found, key=lambda each: (not each.is_present, each.badness))


def groups(found: Iterable[Finding]) -> list[Group]:
    by_ends: dict[tuple[str, str], Group] = {}
    for finding in found:
        ends = finding.before, finding.after
        by_ends.setdefault(ends, Group(*ends)).findings.append(finding)
    return list(by_ends.values())


def _of_series(timeline: Timeline, series: str, trend: Trend) -> list[Finding]:
    """What a search has found holds whichever commits are measured around it later."""
    ancestry = timeline.ancestry
    found = [cause for search in timeline.searches.get(series, ()) for cause in search.causes]
    found = [cause for cause in found if ancestry.leads_to(cause.before, cause.after)]
    found += [
        step for step in trend.steps if step.verdict != Verdict.UNCONFIRMED and not step.is_searched
    ]
    found = sorted(_distinct(found, ancestry), key=lambda each: ancestry.places[each.after])
    return [_mended(each, timeline) for each in recovery.with_undone(found, ancestry)]


def _distinct(found: list[Finding], ancestry: Ancestry) -> list[Finding]:
    """Where several show one change, the one that narrows it down best."""

    def vagueness(each: Finding) -> tuple[bool, int, bool]:
        width = ancestry.places[each.after] - ancestry.places[each.before]
        return not each.is_searched, width, not each.leads

    kept: list[Finding] = []
    for finding in sorted(found, key=vagueness):
        alike = [k for k in kept if k.verdict == finding.verdict and _overlap(k, finding, ancestry)]
        remainder = finding.size - sum(each.size for each in alike)
        is_known = any(
            (each.before, each.after) == (finding.before, finding.after) for each in alike
        )
        if not alike or (
            finding.ratio and not is_known and not recovery.is_negligible(remainder, finding.size)
        ):
            kept.append(finding)
    return kept


def _overlap(one: Finding, other: Finding, ancestry: Ancestry) -> bool:
    first, last = sorted((one, other), key=lambda each: ancestry.places[each.after])
    is_inside = ancestry.leads_to(last.before, first.after) and last.before != first.after
    return first.after == last.after or (is_inside and ancestry.leads_to(first.after, last.after))


def _mended(finding: Finding, timeline: Timeline) -> Finding:
    """A breakage is over wherever the series runs again, even if no failure is stored before it."""
    if finding.verdict != Verdict.BROKEN or finding.undone_at:
        return finding
    # Where only the era changed, that commit still runs on its own.
    later = (point for point in timeline.since(finding) if point.commit != finding.before)
    running = next((point.commit for point in later if point.is_ok and point.is_telling), None)
    return replace(finding, undone_at=running)
