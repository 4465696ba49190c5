"""One night of `watch`: measure what is new, confirm it, search it, and update the alerts."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.alerts import Review
from pytensor_bench.analysis.baselines import baselines
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.plans import carry, spot_check, steps
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.search import Explain, search
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.watch_state import Alert
from pytensor_bench.system import console
from pytensor_bench.system.units import first_of

# No one part of a night may take more of the time that is left, or it would starve the later ones.
_SHARE = 0.5


@dataclass(frozen=True)
class Watch:
    job: Job
    tip: str
    explain: Explain
    accepted: Accepted

    def run(self) -> str | None:
        """Return why the lack of an alert can't be taken for good news, if it can't."""
        job = self.job
        # What an earlier night left unfinished comes first, or a busy branch would starve it.
        with job.scheduler.share(_SHARE):
            self._follow_up()
        ready = self._measure_baselines()
        for commit, names in self._review().to_measure().items():
            self._measure(commit, [each for each in ready if each.name in names])
        self._measure(self.tip, self._longest_unseen(ready))
        if job.code:
            with job.scheduler.share(_SHARE):
                carry.fill(job, self.tip)
        unexplained = self._follow_up()
        self._look_again(self._review().doubted())
        failure = self._failure() or self._complaint(unexplained) or self._left_open()
        return failure or spot_check.fault_among(job, self.tip)

    def _failure(self) -> str | None:
        """Series that have just broken are a finding. With none that ever ran, there is none."""
        at_tip = [own[self.tip] for own in self.job.timeline().points.values() if self.tip in own]
        ran = (point for point in at_tip if point.is_telling or point.is_flaky)
        if not self.job.chosen or any(point.is_ok or point.previous_ok for point in ran):
            return None
        reason = next((each.reading.outcome.reason for each in at_tip), "no series was reached")
        return f"Nothing could be measured on {self.job.ancestry.label(self.tip)}: {reason}"

    def _left_open(self) -> str | None:
        """An earlier night's steps count only while more time could settle them."""
        job, last = self.job, self.job.store.watch_state().tip or ""
        commits, has_time = self.watched(), job.scheduler.has_time()
        if has_time:
            commits = {c for c in commits if c == self.tip or not job.ancestry.leads_to(c, last)}
        rows = [*steps.without_result(job, {self.tip: job.chosen}), *steps.judgements(job, commits)]
        found = [Coverage.of(rows, not has_time).complaint()]
        if waiting := [step for step in self._unsearched() if step.is_present]:
            names, step = first_of([each.series for each in waiting]), waiting[0]
            label = job.ancestry.label(step.after)
            found.append(f"No commit is found yet for {names}, {step.verdict} on {label}.")
        return " ".join(filter(None, found)) or None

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
        fork = job.history.merge_base(last, self.tip) if last and is_rewritten else None
        fork = fork if fork in job.ancestry.drawn else None
        records, versions = job.store.records(), job.store.versions()
        wanted = baselines(job.chosen, records, versions, job.ancestry, self.tip, fork)
        waiting: set[str] = set()
        for commit, names in wanted.items():
            self._measure(commit, [job.series[name] for name in sorted(names)])
            points = job.timeline().points
            waiting |= {name for name in names if commit not in points.get(name, ())}
        return [series for series in job.chosen if series.name not in waiting]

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
        if not chosen:
            return
        try:
            with self.job.scheduler.share(_SHARE):
                if self.job.code:
                    carry.onto(self.job, commit, chosen)
                else:
                    steps.measure(self.job, {commit: chosen})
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
        broken = [
            self.job.series[each.series] for each in doubted if each.verdict == Verdict.BROKEN
        ]
        self._measure(self.tip, broken)
        points = self.job.timeline().points
        ends = ([points.get(f.series, {}).get(c) for c in (f.before, self.tip)] for f in doubted)
        links = [(base, tip) for base, tip in ends if base and tip and base.is_ok and tip.is_ok]
        steps.pair(self.job, links)

    def _follow_up(self) -> list[Finding]:
        job, watched = self.job, self.watched()
        with job.scheduler.share(_SHARE):
            steps.judge_steps(job, watched)
        self._search()
        steps.judge_steps(job, watched)
        # The anchors can show a drift, which then needs its own search.
        with job.scheduler.share(_SHARE):
            steps.tie_to_anchors(job, watched)
        return self._search()

    def _search(self) -> list[Finding]:
        if not (waiting := self._unsearched()):
            return []
        alerted = {(name, lost.after) for name, lost in self._review().rechecks()}
        return search(self.job, waiting, self.explain, alerted)

    def _unsearched(self) -> list[Finding]:
        watched = self.watched()
        return [
            step
            for step in changes.worst_first(self.job.trends())
            if step.verdict != Verdict.UNCONFIRMED and not step.is_searched
            if not watched.isdisjoint((step.before, step.after))
        ]

    def watched(self) -> set[str]:
        """What a watch has measured, and all that has been added between that and the tip."""
        watched = {each.commit for each in self.job.store.records() if each.notes.is_watched}
        on_branch = self.job.ancestry.behind(self.tip)
        return watched.union(itertools.dropwhile(lambda commit: commit not in watched, on_branch))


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
