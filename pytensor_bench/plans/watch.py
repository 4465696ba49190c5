"""One night of `watch`: measure what is new, confirm it, search it, and update the alerts."""

import itertools
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.alerts import Review
from pytensor_bench.analysis.baselines import baselines
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.plans import spot_check
from pytensor_bench.plans.carry import Carrier, Measure
from pytensor_bench.plans.confirm import Confirmer
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.search import Explain, search
from pytensor_bench.stats.pairs import is_undecided
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.watch_state import Alert
from pytensor_bench.system import console
from pytensor_bench.system.units import first_of


@dataclass(frozen=True)
class Watch:
    job: Job
    tip: str
    measure: Measure
    explain: Explain
    deadline: float
    accepted: Accepted
    # If so, every commit gets a value, and only new signatures are timed.
    carrier: Carrier | None = None

    def run(self) -> str | None:
        """Return why the night's results can't be trusted, if they can't."""
        # What an earlier night left unfinished comes first, or a busy branch would starve it.
        self._follow_up(self._halfway())
        ready = self._measure_baselines()
        for commit, names in self._review().to_measure().items():
            self._measure_earlier(commit, [each for each in ready if each.name in names])
        self._measure(self.tip, self._longest_unseen(ready))
        if self.carrier:
            self.carrier.fill(self.tip, self._halfway())
        unexplained = self._follow_up(self.deadline)
        self._look_again(self._review().doubted())
        Confirmer(self.job, self._watched(), self.deadline).place_beside_direct_code()
        fault = spot_check.fault_among(self.job, self.tip) if self.carrier else None
        return self._failure() or self._complaint(unexplained) or fault or self._unmeasured()

    def _failure(self) -> str | None:
        """Series that have just broken are a finding. With none that ever ran, there is none."""
        at_tip = [own[self.tip] for own in self.job.timeline().points.values() if self.tip in own]
        ran = (point for point in at_tip if point.is_telling or point.is_flaky)
        if not self.job.chosen or any(point.is_ok or point.previous_ok for point in ran):
            return None
        reason = next((each.reading.outcome.reason for each in at_tip), "no series was reached")
        return f"Nothing could be measured on {self.job.ancestry.label(self.tip)}: {reason}"

    def _unmeasured(self) -> str | None:
        """No alert can come of a series that this machine does not measure."""
        points = self.job.timeline().points
        at_tip = filter(None, (points.get(each.name, {}).get(self.tip) for each in self.job.chosen))
        if not (left := [each for each in at_tip if each.reading.outcome.status == "unmeasured"]):
            return None
        return (
            f"{first_of([each.series for each in left])} could not be measured on "
            f"{self.job.ancestry.label(self.tip)}: {left[0].reading.outcome.reason}"
        )

    def _complaint(self, unexplained: list[Finding]) -> str | None:
        if not (still := [step for step in unexplained if step.is_present]):
            return None
        return (
            f"{first_of([step.series for step in still])} now fails on "
            f"{self.job.ancestry.label(still[0].before)} too, where it ran before: "
            f"{still[0].reason}. Check this machine and the dependencies."
        )

    def _measure_baselines(self) -> list[Series]:
        """Return the series that have theirs. The others wait, or they would pass for old ones."""
        job, last = self.job, self.job.store.watch_state().tip
        is_rewritten = last and not job.ancestry.leads_to(last, self.tip)
        fork = job.measurer.history.merge_base(last, self.tip) if last and is_rewritten else None
        fork = fork if fork in job.ancestry.drawn else None
        records, versions = job.store.records(), job.store.versions()
        wanted = baselines(job.chosen, records, versions, job.ancestry, self.tip, fork)
        waiting: set[str] = set()
        for commit, names in wanted.items():
            self._measure_earlier(commit, [job.series[name] for name in sorted(names)])
            points = job.timeline().points
            waiting |= {name for name in names if commit not in points.get(name, ())}
        return [series for series in job.chosen if series.name not in waiting]

    def _measure_earlier(self, commit: str, chosen: list[Series]) -> None:
        """What fails is tried twice, since no later night comes back to this commit."""
        for _ in range(2):
            if chosen:
                self._measure(commit, chosen)
                points = self.job.timeline().points
                tried = {each: points.get(each.name, {}).get(commit) for each in chosen}
                chosen = [s for s, p in tried.items() if p and p.reading.outcome.status == "broken"]

    def _longest_unseen(self, chosen: Sequence[Series]) -> list[Series]:
        """Those that the tip lacks, in the order by which a short budget gets round to all."""
        timeline, places = self.job.timeline(), self.job.ancestry.places

        def last_measured(series: Series) -> int:
            points = timeline.points.get(series.name, {}).values()
            tried = (p.commit for p in points if p.reading.outcome.status != "unmeasured")
            return max((len(places) if c == self.tip else places[c] for c in tried), default=-1)

        missing = [series for series in chosen if last_measured(series) < len(places)]
        if not missing:
            console.note(f"{self.job.ancestry.label(self.tip)} is measured already")
        return sorted(missing, key=last_measured)

    def _measure(self, commit: str, chosen: Sequence[Series]) -> None:
        try:
            (self.carrier or self.measure)(commit, chosen, self._halfway())
        finally:
            for record in self.job.store.records():
                if record.commit == commit and not record.notes.is_watched:
                    with self.job.store.editing(record) as notes:
                        notes.is_watched = True

    def _review(self) -> Review:
        job, state, versions = self.job, self.job.store.watch_state(), self.job.store.versions()
        timeline, trends = job.timeline(), job.trends()
        return Review(timeline, trends, state, versions, job.series, self.accepted, self.tip)

    def _look_again(self, doubted: list[Finding]) -> None:
        """Hold the tip against the commit before each closed alert that may have to open again."""
        broken = [self.job.series[each.series] for each in doubted if each.verdict == "broken"]
        self._measure_earlier(self.tip, broken)
        points = self.job.timeline().points
        ends = ([points.get(f.series, {}).get(c) for c in (f.before, self.tip)] for f in doubted)
        links = [(base, tip) for base, tip in ends if base and tip and base.is_ok and tip.is_ok]
        Confirmer(self.job, (), self.deadline).pair(links, is_undecided)

    def _follow_up(self, deadline: float) -> list[Finding]:
        watched = self._watched()
        confirmer = Confirmer(self.job, watched, deadline)
        # The anchors can show a drift, which then needs its own search.
        for pair in (confirmer.judge_steps, confirmer.tie_to_anchors):
            pair()
            timeline = self.job.timeline()
            waiting = [
                step
                for step in changes.worst_first(self.job.trends())
                if step.verdict != "unconfirmed"
                and not step.is_searched
                and not watched.isdisjoint((step.before, step.after))
            ]
            alerted = {(n, f.after) for n, f in self._review().rechecks()} if waiting else ()
            unexplained = search(self.job, timeline, waiting, deadline, self.explain, alerted)
        return unexplained

    def _watched(self) -> set[str]:
        """What a watch has measured, and all that has been added between that and the tip."""
        watched = {each.commit for each in self.job.store.records() if each.notes.is_watched}
        on_branch = self.job.ancestry.behind(self.tip)
        return watched.union(itertools.dropwhile(lambda commit: commit not in watched, on_branch))

    def _halfway(self) -> float:
        return (time.monotonic() + self.deadline) / 2


def review(
    store: ResultStore,
    ancestry: Ancestry,
    selected: Collection[str],
    accepted: Accepted,
    tip: str | None,
) -> Review:
    timeline = Timeline(ancestry, store.records(), store.series())
    trends, state = changes.trends(timeline), store.watch_state()
    return Review(timeline, trends, state, store.versions(), selected, accepted, tip)


def update_alerts(
    reviewed: Review, write_alert: Callable[[list[Finding]], Alert], now: str
) -> tuple[list[str], list[str]]:
    """Bring its state up to date. Return the commits whose alerts opened, and those that closed."""
    due = {commit: write_alert(found) for commit, found in reviewed.due().items()}
    for commit in due.keys() & reviewed.state.alerts.keys():
        due[commit].benchmarks += reviewed.unchecked(commit)
    changed, alerts = reviewed.state.update(due, reviewed.why_over, now), reviewed.state.alerts
    for commit, alert in alerts.items():
        # Not only as it closes: a rebase gives a cure a new hash.
        if alert.closed and (cures := reviewed.cures(commit)) and cures != alert.cures:
            alerts[commit] = replace(alert, cures=cures, updated=now)
    return changed
