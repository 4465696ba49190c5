"""The commands `watch` and `run` on a made-up repository, machine and store."""

import contextlib
import functools
import io
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.plans.bisector import Bisection, Bisector
from pytensor_bench.plans.confirm import Confirmer
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.watch import Watch, review, update_alerts
from pytensor_bench.store import listing
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.watch_state import Alert
from scripts.simulation.machine import Machine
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
        self.deadline = math.inf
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
        job, measure = self._job(store, works, shards), functools.partial(self._raw, store)
        watch = Watch(job, self.repository.tip, measure, _causes, self.deadline, self.accepted)
        with contextlib.redirect_stderr(io.StringIO()):
            self.failure = watch.run()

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

    def run(self, commits: Sequence[str], pairs: bool = True) -> None:
        """Without pairs, it is stock `asv run`."""
        job = self._job(self.store, list(self.series))
        for commit in commits:
            self._raw(self.store, commit, job.chosen, math.inf)
        if pairs:
            confirmer = Confirmer(job, set(commits), math.inf)
            with contextlib.redirect_stderr(io.StringIO()):
                confirmer.judge_steps()
                confirmer.tie_to_anchors()

    def timeline(self, store: MemoryStore) -> Timeline:
        ancestry = self.repository.ancestry([*self.other_tips, self.repository.tip])
        return Timeline(ancestry, store.records(), store.series())

    def _job(self, store: MemoryStore, works: Sequence[str], shards: int = 1) -> Job:
        store.list_benchmarks(list(self.series.values()), self._now())
        ancestry = self.repository.ancestry([*self.other_tips, self.repository.tip])
        chosen, facts = [self.series[work] for work in works], {"machine": self.machine.name}
        return Job(store, ancestry, self.machine, chosen, None, shards, facts)

    def _raw(self, store: MemoryStore, commit: str, chosen: Sequence[Series], _: float) -> None:
        times = {series: self.machine.time(series, commit) for series in chosen}
        values = {series: (outcome, math.exp(log)) for series, (outcome, log) in times.items()}
        if values:
            store.add(self.machine.name, commit, values, next(self._clock))

    def _now(self) -> str:
        return f"{next(self._clock):09}"


def _causes(bisector: Bisector, found: Bisection) -> list[Finding]:
    return found.causes


def _alert(found: list[Finding]) -> Alert:
    return Alert(found[0].verdict, "", [each.series for each in found])
