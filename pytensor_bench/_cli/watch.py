import time

from pytensor_bench._analysis import changes
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._cli import conclusion, projects
from pytensor_bench._cli.options import Options
from pytensor_bench._explain.evidence import Evidence
from pytensor_bench._jobs.confirm import Confirmer
from pytensor_bench._jobs.search import attribute
from pytensor_bench._model.series import Series
from pytensor_bench._revisions import git
from pytensor_bench._store import records, watch_state
from pytensor_bench._store.shards import Manifest
from pytensor_bench._system import console
from pytensor_bench._system.errors import BenchError
from pytensor_bench._system.storage import write_atomically
from pytensor_bench.asv_bridge._project import Project
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.site import explanation

_DEFAULT_SECONDS = 2 * 3600


def watch(name: str | None, options: Options) -> int:
    project = projects.project_for([name] if name else [], options)
    with project.opened():
        patrol = _Patrol(project, options)
        try:
            patrol.work(name)
            failure = patrol.failure()
        except BenchError as error:
            failure = str(error)
        shard = options.shard
        selected, own = ([each.name for each in part] for part in (patrol.selected, patrol.chosen))
        tips = [patrol.tip] if patrol.tip else []
        manifest = Manifest(shard.number, shard.total, "watch", tips, selected, own, failure)
        manifest.write(project.results)
        if shard.total == 1:
            return conclusion.conclude(project, patrol.tip, failure, options)
    if failure:
        raise BenchError(failure)
    print(f"Shard {shard.number}/{shard.total} is done. `pytensor-bench merge` raises the alerts.")
    return 0


class _Patrol:
    def __init__(self, project: Project, options: Options) -> None:
        self._ledger, self._options = project, options
        self._deadline = time.monotonic() + (options.budget or _DEFAULT_SECONDS)
        self.tip: str | None = None
        self.selected: list[Series] = []
        self.chosen: list[Series] = []

    def work(self, name: str | None) -> None:
        """What an earlier run left unfinished comes first, or a busy branch would starve it."""
        project, options = self._ledger, self._options
        self.tip = tip = project.history.commit(name or project.branch)
        if tip not in project.drawn():
            raise BenchError(f'{name} is not on the config\'s "branches". Add its branch there.')
        asv_run = project.start([tip])
        self._sources = asv_run.newest.sources
        suite = "full" if options.library else "core"
        self.selected = options.choose(asv_run.newest, suite, project.history.project)
        self.chosen = options.shard.share_of(
            self.selected, records.read_all(project.results), [tip]
        )
        self._follow_up(self._halfway())
        for commit in self._new_commits(tip):
            self._measure(asv_run, commit)
        self._follow_up(self._deadline)
        self._confirmer(project.timeline(self.chosen), self._deadline).place_beside_direct_code()

    def failure(self) -> str | None:
        """Series that have just broken are a finding. With none that ever ran, there is none."""
        timeline = self._ledger.timeline(self.chosen)
        at_tip = [points[self.tip] for points in timeline.points.values() if self.tip in points]
        if not self.chosen or any(
            point.is_ok or point.previous_ok for point in at_tip if point.is_telling
        ):
            return None
        reason = next((each.reading.outcome.reason for each in at_tip), "no series was reached")
        return f"Nothing could be measured on {timeline.history.label(str(self.tip))}: {reason}"

    def _new_commits(self, tip: str) -> list[str]:
        """After a rewrite that has taken every measured commit, where the two lines part too."""
        history = self._ledger.history
        last = watch_state.WatchState.read(watch_state.file_for(self._ledger.results)).tip
        last = last and git.find_commit(history.repo, last)
        if not last or git.is_ancestor(history.repo, last, tip):
            return [tip]
        oldest = self._ledger.timeline(self.chosen).commits[:1]
        if oldest and git.is_ancestor(history.repo, oldest[0], tip):
            return [tip]
        try:
            return [*git.lines(history.repo, "merge-base", last, tip), tip]
        except git.GitError:
            return [tip]

    def _measure(self, asv_run: Run, commit: str) -> None:
        timeline = self._ledger.timeline(self.chosen)
        places = {each: place for place, each in enumerate(timeline.commits)}

        def last_measured(series: Series) -> int:
            points = timeline.points.get(series.name, {}).values()
            tried = (p.commit for p in points if p.reading.outcome.status != "unmeasured")
            return max(
                (len(places) if each == commit else places[each] for each in tried), default=-1
            )

        # The longest unseen first, so that a short budget gets round to every series.
        missing = sorted(
            (s for s in self.chosen if last_measured(s) < len(places)), key=last_measured
        )
        if not missing:
            console.note(f"{self._ledger.history.label(commit)} is measured already")
        try:
            projects.measure(asv_run, self._ledger, {commit: missing}, self._halfway())
        finally:
            for record in records.read_all(self._ledger.results):
                if record.commit == commit and not record.notes.is_watched:
                    record.notes.is_watched = True
                    record.save_notes()

    def _follow_up(self, deadline: float) -> None:
        timeline = self._ledger.timeline(self.chosen)
        confirmer = self._confirmer(timeline, deadline)
        # The anchors can show a drift, which then needs its own search.
        for step in (confirmer.judge_steps, confirmer.tie_to_anchors):
            step()
            waiting = [
                change
                for change in changes.worst_first(changes.courses(timeline))
                if change.kind != "unconfirmed"
                and change.causes is None
                and confirmer.is_wanted(change.base, change.head)
            ]
            attribute(timeline, waiting, self.chosen, self._sources, deadline, self._store_page)

    def _confirmer(self, timeline: Timeline, deadline: float) -> Confirmer:
        options = self._options
        stored = (record for each in timeline.records.values() for record in each)
        watched = {record.commit for record in stored if record.notes.is_watched}
        return Confirmer(
            timeline,
            self._sources,
            self.chosen,
            watched,
            deadline,
            options.threshold,
            options.shard.total,
        )

    def _store_page(self, name: str, evidence: Evidence) -> None:
        write_atomically(
            watch_state.pages_for(self._ledger.results) / name, explanation.page(evidence)
        )

    def _halfway(self) -> float:
        return (time.monotonic() + self._deadline) / 2
