"""The commands' plans, through the real scheduler, on a made-up repository, machine and store."""

import contextlib
import functools
import io
import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.measure.question import At, Observation
from pytensor_bench.measure.scheduler import Limit, Scheduler
from pytensor_bench.model.coverage import Coverage, exit_code
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import NoBuild, Series
from pytensor_bench.plans import run
from pytensor_bench.plans.bisect import Bisection, Bisector
from pytensor_bench.plans.compare import Row, compare
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.watch import Watch, review, update_alerts
from pytensor_bench.store import listing
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.evidence import Results
from pytensor_bench.store.watch_state import Alert
from scripts.simulation.machine import Machine, MemoryJournal
from scripts.simulation.repository import Repository
from scripts.simulation.store import MemoryStore


class Project:
    def __init__(
        self, works: Sequence[str], seed: object = 0, process: str = "quiet", flakes: float = 0
    ) -> None:
        self.repository, self.store = Repository(), MemoryStore()
        self.machine = Machine(self.repository, seed, process, flakes)
        self.series: dict[str, Series] = {}
        for work in works:
            self.define(work, work, "1")
        self.accepted = Accepted()
        # The tips of branches that come before the watched one in the config.
        self.other_tips: list[str] = []
        # The options of the next command.
        self.budget: float | None = None
        self.threshold: float | None = None
        self.only_affected = False
        # Without one, each command starts with an empty one, as on a hosted runner.
        self.journal: MemoryJournal | None = None
        # What the last command has left open, and why the last watch failed.
        self.coverage = Coverage()
        self.failure: str | None = None
        self._clock = itertools.count(1)

    def define(self, work: str, name: str, version: str) -> None:
        """Add a workload, rename it, or raise its revision."""
        series = listing.described(f"user.{name}.time_c", version, "seconds")
        self.series[work] = replace(series, workload=work)

    def watch(self) -> tuple[list[str], list[str]]:
        """A night without shards. Return the alerts that it opens, and those that it closes."""
        self.measure(self.store, list(self.series))
        return self.conclude(self.store)

    def measure(self, store: MemoryStore, works: Sequence[str], shards: int = 1) -> None:
        """One shard's part of a night."""
        with self.job(store, works, shards) as job:
            self.failure = Watch(job, self.repository.tip, _causes, self.accepted).run()

    def conclude(
        self, store: MemoryStore, works: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """What `merge` does after the shards."""
        ancestry = self.repository.ancestry([*self.other_tips, self.repository.tip])
        selected, now = [self.series[work].name for work in works or self.series], self._now()
        reviewed = review(store, ancestry, selected, self.accepted, self.repository.tip)
        changed = update_alerts(reviewed, _alert, now)
        store.save_watch_state(replace(reviewed.state, ran=now, tip=self.repository.tip))
        return changed

    def run(self, commits: Sequence[str], pairs: bool = True) -> int:
        """Return the exit code. Without pairs, it is like stock `asv run`."""
        with self.job(self.store, list(self.series)) as job:
            run.measure(job, commits)
            if pairs:
                run.confirm(job, commits)
            verdicts, self.coverage = run.conclusion(job, commits, pairs)
        return exit_code(verdicts, self.coverage.complaint())

    def compare(self, base: str, head: str, stores: bool = False) -> tuple[list[Row], int]:
        """With the exit code. If it stores its pairs in the results, it is `asv continuous`."""
        scheduler, sides = self._scheduler(1), (At(base), At(head))
        if stores:
            scheduler.evidence = self._results(self.store, scheduler)
        with contextlib.redirect_stderr(io.StringIO()):
            rows, self.coverage = compare(scheduler, [*self.series.values()], sides, self.threshold)
        return rows, exit_code((row.judgement.verdict for row in rows), self.coverage.complaint())

    def timeline(self, store: MemoryStore) -> Timeline:
        ancestry = self.repository.ancestry([*self.other_tips, self.repository.tip])
        return Timeline(ancestry, store.records(), store.series())

    @contextlib.contextmanager
    def job(self, store: MemoryStore, works: Sequence[str], shards: int = 1) -> Iterator[Job]:
        store.list_benchmarks(list(self.series.values()), self._now())
        ancestry = self.repository.ancestry([*self.other_tips, self.repository.tip])
        scheduler, chosen = self._scheduler(shards), [self.series[work] for work in works]
        results = scheduler.evidence = self._results(store, scheduler)
        code = self.machine if self.only_affected else None
        with contextlib.redirect_stderr(io.StringIO()):
            yield Job(
                results,
                scheduler,
                self.repository,
                ancestry,
                lambda _: 0,
                chosen,
                self.threshold,
                code,
            )

    def _scheduler(self, shards: int) -> Scheduler:
        limit = Limit.of(self.budget, self.threshold)
        return Scheduler(self.machine, self.journal or MemoryJournal(), limit, shards)

    def _results(self, store: MemoryStore, scheduler: Scheduler) -> Results:
        keep = functools.partial(self._keep, store)
        return Results(store, {"machine": self.machine.name}, keep, scheduler.evidence)

    def _keep(self, store: MemoryStore, commit: str, seen: Mapping[Series, Observation]) -> None:
        heads = {series: each.head for series, each in seen.items()}
        values = {s: (h.outcome, statistics.median(h.samples or [0])) for s, h in heads.items()}
        era = None if any(isinstance(h.outcome, NoBuild) for h in heads.values()) else "the era"
        store.add(self.machine.name, commit, values, next(self._clock), era)

    def _now(self) -> str:
        return f"{next(self._clock):09}"


def _causes(bisector: Bisector, found: Bisection) -> list[Finding]:
    return found.causes


def _alert(found: list[Finding]) -> Alert:
    return Alert(found[0].verdict, "", [each.series for each in found])
