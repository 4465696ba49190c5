"""The released ways to build a timeline and to work on one, which took a git history."""

import contextlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytensor_bench._analysis import changes
from pytensor_bench._analysis import timeline as timelines
from pytensor_bench._analysis.alerts import Review
from pytensor_bench._analysis.changes import Suspects
from pytensor_bench._analysis.timeline import Point
from pytensor_bench._bisect import bisector
from pytensor_bench._bisect.explanations import Explainer
from pytensor_bench._cli import conclusion, projects
from pytensor_bench._cli.options import Options
from pytensor_bench._explain.evidence import Evidence
from pytensor_bench._jobs import confirm, search
from pytensor_bench._jobs.job import Job
from pytensor_bench._measure.measurer import Measurer
from pytensor_bench._measure.target import Sources
from pytensor_bench._model.series import Series
from pytensor_bench._released import findings
from pytensor_bench._revisions.history import History
from pytensor_bench._store import listing
from pytensor_bench._store.records import Notes, Record
from pytensor_bench._store.result_store import ResultStore
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench.asv_bridge._ancestry import ancestry_of
from pytensor_bench.asv_bridge._project import Project
from pytensor_bench.site import _contents


class Timeline(timelines.Timeline):
    def __init__(self, history: History, records: Iterable[Record]) -> None:
        self.history, stored = history, list(records)
        names = {(n, r.version) for record in stored for n, r in record.readings.items()}
        tip = history.commit(history.default_branch())
        ancestry = history.ancestry([tip], {record.commit for record in stored})
        super().__init__(ancestry, stored, {each[0]: listing.described(*each) for each in names})


class Ledger(Project):
    def __init__(self, conf: Any, repo: str | None = None) -> None:
        super().__init__(conf, repo)
        self.accepted = findings.Accepted(self.accepted.entries)

    def drawn(self) -> set[str]:
        return self.ancestry().drawn

    def timeline(
        self, chosen: Sequence[Series] | None = None, also: Sequence[str] = ()
    ) -> Timeline:
        series = self.store.series().values() if chosen is None else chosen
        version_of, wanted = {s.name: s.version for s in series}.get, self.ancestry(also).drawn
        stored = (each for each in self.store.records() if each.commit in wanted)
        timeline = Timeline(self.history, (record.only(version_of) for record in stored))
        timeline.ancestry, timeline.series = self.ancestry(also), {s.name: s for s in series}
        return timeline


class Bisector(bisector.Bisector):
    def __init__(
        self,
        history: History,
        commits: list[str],
        sources: Sources,
        threshold: float | None = None,
        seconds: float = math.inf,
    ) -> None:
        super().__init__(Measurer(history, sources), commits, threshold, seconds)
        self.journal = self.checkpoint


class Confirmer:
    def __init__(
        self,
        timeline: Timeline,
        sources: Sources,
        chosen: Sequence[Series],
        commits: Collection[str],
        deadline: float,
        threshold: float | None = None,
        shards: int = 1,
        _known_targets: object = None,
    ) -> None:
        self.timeline, self.sources, self.chosen = timeline, sources, chosen
        self.commits, self.deadline = commits, deadline
        self.threshold, self.shards = threshold, shards

    def judge_steps(self, suspects: Suspects = ()) -> None:
        self._current().judge_steps(suspects)

    def tie_to_anchors(self) -> None:
        self._current().tie_to_anchors()

    def place_beside_direct_code(self) -> None:
        self._current().place_beside_direct_code()

    def is_wanted(self, base: Point, head: Point) -> bool:
        return head.commit in self.commits or base.commit in self.commits

    def _current(self) -> confirm.Confirmer:
        job = _job(self.timeline, self.sources, self.chosen, self.threshold, self.shards)
        return confirm.Confirmer(job, self.commits, self.deadline)


class Contents(_contents.Contents):
    def __init__(
        self,
        timeline: Timeline,
        courses: dict[str, Any],
        benchmarks: dict[str, Any],
        watch: WatchState,
        accepted: findings.Accepted,
        damaged: list[Path],
        explanations: Path,
    ) -> None:
        timeline.series = {**timeline.series, **listing.series_in(benchmarks)}
        rest = watch, accepted, damaged, explanations, timeline.history
        super().__init__(timeline, courses, benchmarks, *rest)
        self.courses = courses

    @property
    def changes(self) -> list[findings.Change]:
        return findings.worst_first(self.courses)

    @property
    def groups(self) -> list[findings.Group]:
        return findings.groups(self.changes)


class _InPlace(ResultStore):
    """The released jobs changed the records of the timeline that they were given."""

    def __init__(self, timeline: Timeline) -> None:
        self._records = [record for stored in timeline.records.values() for record in stored]

    def records(self) -> list[Record]:
        return self._records

    @contextlib.contextmanager
    def editing(self, record: Record) -> Iterator[Notes]:
        yield record.notes
        record.save_notes()
        # A job reads its timeline anew only from other records.
        self._records = [replace(each) for each in self._records]


def _job(timeline: Timeline, sources: Sources, chosen: Sequence[Series], *settings: Any) -> Job:
    measurer = Measurer(timeline.history, sources)
    return Job(_InPlace(timeline), timeline.ancestry, measurer, chosen, *settings)


def attribute(
    timeline: Timeline,
    waiting: Sequence[findings.Change],
    chosen: Sequence[Series],
    sources: Sources,
    deadline: float,
    store_page: Callable[[str, Evidence], None],
) -> None:
    steps = [change.step for change in waiting]
    search.search(_job(timeline, sources, chosen), timeline, steps, deadline, Explainer(store_page))
    vars(timeline).pop("searches", None)


def ledger_for(names: Sequence[str], options: Options) -> Ledger:
    return Ledger(projects.project_for(names, options).conf)


def update_alerts(
    state: WatchState, ledger: Project, timeline: Timeline, options: Options
) -> tuple[list[str], list[str]]:
    rest = state, ledger.store.versions(), timeline.series, ledger.accepted
    reviewed = Review(timeline, changes.trends(timeline), *rest)
    return conclusion.update_alerts(ledger, reviewed, options)


def drawn_commits(conf: Any, repo: Any) -> set[str]:
    return ancestry_of(conf, repo).drawn
