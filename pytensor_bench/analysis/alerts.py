"""Which alerts the stored results call for, and which of the open ones are over.

An alert never closes for lack of results. It closes when results show that it is over, and only
results from the tip can open it again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pytensor_bench.analysis import blame, changes
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import benchmark_of
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.stats.pairs import is_in_doubt, judge
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.versions import Versions
from pytensor_bench.store.watch_state import WatchState


@dataclass
class Review:
    """An alert belongs to a guilty commit, and covers all the series that it made worse."""

    # To close an alert, it must hold every series that is listed.
    timeline: Timeline
    trends: Mapping[str, changes.Trend]
    state: WatchState
    versions: Versions
    # The series that the watch is to measure, on all of its shards.
    selected: Collection[str]
    accepted: Accepted
    # The commit that the watch has looked at, if it has come that far.
    tip: str | None

    def due(self) -> dict[str, list[Finding]]:
        """By the guilty commit, the findings that need an open alert, worst first."""
        due = {
            commit: [each for each in found if self._is_due(each)]
            for commit, found in self._by_commit.items()
        }
        return {commit: found for commit, found in due.items() if found}

    def why_over(self, commit: str) -> str | None:
        """For an open alert that is not due. None while that is not known yet."""
        found = self._by_commit.get(commit, [])
        if commit not in self.timeline.ancestry:
            return "The commit is no longer on the branch."
        # With no list of benchmarks, all would seem to have been removed.
        if not self.timeline.series:
            return None
        if self.unchecked(commit) or any(map(self._may_have_run_by_chance, found)):
            return None
        if reason := next(filter(None, map(self._reason, [*found, *self._lost(commit)])), None):
            return f"Accepted: {reason}"
        if undone_at := next((each.undone_at for each in found if each.undone_at), None):
            return f"Recovered by {self.timeline.ancestry.label(undone_at)}."
        if any(self._heirs(each.series) for each in self._lost(commit)):
            return "Measured again, the benchmarks as they are now do not lay it on this commit."
        return "Its benchmarks have been removed."

    def unchecked(self, commit: str) -> list[str]:
        """An open alert's series whose work has changed, and is yet to be judged on its commit."""
        return [
            lost.series
            for lost in self._lost(commit)
            if not self._reason(lost)
            and not all(self._is_judged(name, lost) for name in self._heirs(lost.series))
        ]

    def rechecks(self) -> list[tuple[str, Finding]]:
        """Each series that has taken over from one in an open alert, with the old finding."""
        return [
            (name, lost)
            for commit in self.state.alerts
            for lost in self._lost(commit)
            if not self._reason(lost)
            for name in self._heirs(lost.series)
        ]

    def to_measure(self) -> dict[str, set[str]]:
        """By commit, the series that must be measured there to show what still holds."""
        ends = self.rechecks()
        # A rewritten branch can keep a guilty commit, and lose all the results after it.
        ends += [
            (f.series, f) for f in self._findings if not f.undone_at and not self._steps_over(f)
        ]
        needs = [(name, [finding.before, finding.after]) for name, finding in ends]
        needs += [(each.series, self._to_reopen(each)) for each in self.doubted()]
        wanted = defaultdict(set)
        for name, commits in needs:
            for commit in commits:
                if commit in self.timeline.ancestry.drawn and not self._point(name, commit):
                    wanted[commit].add(name)
        return wanted

    def doubted(self) -> list[Finding]:
        """What the results say still holds, though its alert has closed."""
        return [each for each in self._findings if self._stands(each) and self._has_closed(each)]

    def cures(self, commit: str) -> list[str]:
        """The commits that have undone what this one did."""
        return sorted(
            {each.undone_at for each in self._by_commit.get(commit, ()) if each.undone_at}
        )

    @cached_property
    def _findings(self) -> list[Finding]:
        return [each for each in blame.findings(self.timeline, self.trends) if each.is_searched]

    @cached_property
    def _by_commit(self) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        for finding in filter(lambda each: each.is_bad, self._findings):
            found[finding.after].append(finding)
        return dict(found)

    def _is_due(self, finding: Finding) -> bool:
        return self._stands(finding) and (not self._has_closed(finding) or self._is_back(finding))

    def _stands(self, finding: Finding) -> bool:
        return finding.is_present and not self._reason(finding)

    def _has_closed(self, finding: Finding) -> bool:
        alert = self.state.alerts.get(finding.after)
        return bool(alert and alert.closed)

    def _is_back(self, finding: Finding) -> bool:
        """Whether the tip shows it, and nothing that could undo it is left to be measured."""
        base, tip = (self._point(finding.series, c) for c in (finding.before, self.tip or ""))
        has_points = all(self._point(finding.series, c) for c in self._to_reopen(finding))
        if not (base and tip and has_points and tip.is_telling):
            return False
        if finding.verdict == Verdict.BROKEN:
            return not tip.is_ok
        pairs = self.timeline.pairs_between(base, tip)
        if not (pairs and judge(pairs).verdict == Verdict.SLOWER):
            return False
        # Closing took nearly all of it, so noise in a cure's size can't both close and open it.
        is_mostly_back = pairs.estimate.centre - self._added_since(finding) > finding.size / 2
        return is_mostly_back and all(map(self._is_paired, self.timeline.since(finding)))

    def _added_since(self, finding: Finding) -> float:
        """The log ratio that later slowdowns of its series account for at the tip."""
        leads_to = self.timeline.ancestry.leads_to
        return sum(
            each.size
            for each in self._findings
            if (each.series, each.verdict, each.is_present)
            == (finding.series, Verdict.SLOWER, True)
            and leads_to(finding.after, each.before)
            and leads_to(each.after, self.tip or "")
        )

    def _to_reopen(self, finding: Finding) -> list[str]:
        """Where it starts, and both sides of each cure that is still on the branch.

        Over a longer range, a later slowdown could cancel a cure, and hide it.
        """
        ancestry, named = self.timeline.ancestry, self.state.alerts[finding.after].cures
        cures = [
            commit
            for commit in (ancestry.behind(self.tip) if self.tip in ancestry.parents else ())
            if any(commit.startswith(each) or ancestry.label(commit) == each for each in named)
        ]
        return [finding.before, *filter(None, map(ancestry.parents.get, cures)), *cures]

    def _may_have_run_by_chance(self, finding: Finding) -> bool:
        """A broken series has run once, and no search has repeated that yet."""
        steps = self.trends.get(finding.series, changes.Trend()).steps
        fixes = (step for step in steps if step.verdict == Verdict.FIXED and not step.is_searched)
        return any(step.after == finding.undone_at for step in fixes)

    def _lost(self, commit: str) -> Iterator[Finding]:
        """What an open alert was raised for, and the current results no longer hold."""
        alert, ancestry = self.state.alerts[commit], self.timeline.ancestry
        if alert.closed or commit not in ancestry:
            return
        known = {each.series for each in self._by_commit.get(commit, ())}
        for name in (name for name in alert.benchmarks if name not in known):
            stand_in = Finding(
                "step", Verdict.SLOWER, ancestry.parents[commit] or commit, commit, series=name
            )
            old = self.timeline.old_finding(name, commit)
            yield old if old and old.before in ancestry else stand_in

    def _heirs(self, name: str) -> list[str]:
        """The series that do its work now: itself, or else those that came when it went."""
        series, gone = self.timeline.series, benchmark_of(name)
        if name in series:
            return [name]
        listed = [each for each in series.values() if each.role != "direct"]
        heirs = [
            each
            for each in listed
            if each.benchmark == gone or self.versions.may_succeed(each.benchmark, gone)
        ]
        # If this watch selects none of them, the alert waits for one that does.
        likely = (
            s for s in heirs if gone in {s.benchmark, *self.versions.predecessors(s.benchmark)}
        )
        return [s.name for s in heirs if s.name in self.selected] or [s.name for s in likely]

    def _is_judged(self, name: str, lost: Finding) -> bool:
        after = self._point(name, lost.after)
        if not (after and self._point(name, lost.before) and self._is_paired(after)):
            return False
        return all(step.is_searched for step in self._steps_over(replace(lost, series=name)))

    def _is_paired(self, point: Point) -> bool:
        if not (point.is_ok and point.is_telling and point.previous_ok) or point.twin:
            return True
        pairs = self.timeline.pairs_between(point.previous_ok, point)
        return pairs is not None and not is_in_doubt(pairs)

    def _steps_over(self, finding: Finding) -> list[Finding]:
        """The confirmed steps between measured commits that hold it, in the same direction."""
        steps = self.trends.get(finding.series, changes.Trend()).steps
        leads_to = self.timeline.ancestry.leads_to
        return [
            step
            for step in steps
            if step.verdict != Verdict.UNCONFIRMED
            and step.is_bad == finding.is_bad
            and leads_to(finding.after, step.after)
            and not leads_to(finding.after, step.before)
        ]

    def _point(self, name: str, commit: str) -> Point | None:
        point = self.timeline.points.get(name, {}).get(commit)
        return point if point and point.reading.outcome.status != "unmeasured" else None

    def _reason(self, finding: Finding) -> str | None:
        return self.accepted.reason(finding, self.timeline.ancestry.label)
