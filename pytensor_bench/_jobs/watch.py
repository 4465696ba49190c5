"""One night of `watch`: measure what is new, confirm it, search it, and update the alerts."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytensor_bench._analysis import changes
from pytensor_bench._analysis.alerts import Review
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._jobs.confirm import Confirmer
from pytensor_bench._jobs.job import Job
from pytensor_bench._jobs.search import Explain, search
from pytensor_bench._model.finding import Finding
from pytensor_bench._model.series import Series
from pytensor_bench._store.accepted import Accepted
from pytensor_bench._store.watch_state import Alert, WatchState
from pytensor_bench._system import console


@dataclass(frozen=True)
class Watch:
    job: Job
    tip: str
    # Stores the raw values of some series on a commit, until a deadline.
    measure: Callable[[str, Sequence[Series], float], None]
    explain: Explain
    deadline: float

    def run(self) -> str | None:
        """Return why nothing could be measured, if so."""
        # What an earlier night left unfinished comes first, or a busy branch would starve it.
        self._follow_up(self._halfway())
        for commit in self._new_commits():
            self._measure(commit)
        self._follow_up(self.deadline)
        Confirmer(self.job, self._watched(), self.deadline).place_beside_direct_code()
        return self._failure()

    def _failure(self) -> str | None:
        """Series that have just broken are a finding. With none that ever ran, there is none."""
        at_tip = [own[self.tip] for own in self.job.timeline().points.values() if self.tip in own]
        ran = (point for point in at_tip if point.is_telling or point.is_flaky)
        if not self.job.chosen or any(point.is_ok or point.previous_ok for point in ran):
            return None
        reason = next((each.reading.outcome.reason for each in at_tip), "no series was reached")
        return f"Nothing could be measured on {self.job.ancestry.label(self.tip)}: {reason}"

    def _new_commits(self) -> list[str]:
        """After a rewrite that has taken every measured commit, where the branches part too."""
        last, oldest = self.job.store.watch_state().tip, self.job.timeline().commits[:1]
        if not last or any(self.job.ancestry.leads_to(each, self.tip) for each in [last, *oldest]):
            return [self.tip]
        fork = self.job.measurer.history.merge_base(last, self.tip)
        return [fork, self.tip] if fork else [self.tip]

    def _measure(self, commit: str) -> None:
        timeline, places = self.job.timeline(), self.job.ancestry.places

        def last_measured(series: Series) -> int:
            points = timeline.points.get(series.name, {}).values()
            tried = (p.commit for p in points if p.reading.outcome.status != "unmeasured")
            return max((len(places) if c == commit else places[c] for c in tried), default=-1)

        # The longest unseen first, so that a short budget gets round to every series.
        missing = [each for each in self.job.chosen if last_measured(each) < len(places)]
        if not missing:
            console.note(f"{self.job.ancestry.label(commit)} is measured already")
        try:
            self.measure(commit, sorted(missing, key=last_measured), self._halfway())
        finally:
            for record in self.job.store.records():
                if record.commit == commit and not record.notes.is_watched:
                    with self.job.store.editing(record) as notes:
                        notes.is_watched = True

    def _follow_up(self, deadline: float) -> None:
        watched = self._watched()
        confirmer = Confirmer(self.job, watched, deadline)
        # The anchors can show a drift, which then needs its own search.
        for pair in (confirmer.judge_steps, confirmer.tie_to_anchors):
            pair()
            timeline = self.job.timeline()
            waiting = [
                step
                for step in changes.worst_first(changes.trends(timeline))
                if step.verdict != "unconfirmed"
                and not step.is_searched
                and not watched.isdisjoint((step.before, step.after))
            ]
            search(self.job, timeline, waiting, deadline, self.explain)

    def _watched(self) -> set[str]:
        """What a watch has measured, and all that has been added between that and the tip."""
        watched = {each.commit for each in self.job.store.records() if each.notes.is_watched}
        on_branch = self.job.ancestry.behind(self.tip)
        return watched.union(itertools.dropwhile(lambda commit: commit not in watched, on_branch))

    def _halfway(self) -> float:
        return (time.monotonic() + self.deadline) / 2


def update_alerts(
    state: WatchState,
    timeline: Timeline,
    accepted: Accepted,
    write_alert: Callable[[list[Finding]], Alert],
    now: str,
) -> tuple[list[str], list[str]]:
    """Return the commits whose alerts were opened, and those whose alerts were closed."""
    review = Review(timeline, accepted)
    due = {commit: write_alert(found) for commit, found in review.due().items()}
    return state.update(due, review.why_over, now)
