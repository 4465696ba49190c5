"""Compiling each call of the suite, and noting which implementations and rewrites it uses."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.system import console


@dataclass
class Share:
    offered: set[str]
    exercised: set[str] = field(default_factory=set)

    @property
    def missing(self) -> list[str]:
        return sorted(self.offered - self.exercised)

    @property
    def reached(self) -> int:
        return len(self.offered & self.exercised)


@dataclass
class Survey:
    # By backend.
    ops: dict[str, Share]
    rewrites: Share
    # For each series that could not be compiled, why.
    failures: dict[str, str] = field(default_factory=dict)


def of(target: Target, chosen: Sequence[Series]) -> Survey:
    with Worker(target) as worker:
        offered = worker.ask("offered")
    ops = {backend: Share(set(names)) for backend, names in offered["ops"].items()}
    survey = Survey(ops, Share(set(offered["rewrites"])))
    calls = [s for s in chosen if s.role == "backend" and s.library in ops and not s.skip]

    def note(series: Series, worker: Worker) -> None:
        used = worker.ask("exercised", series.timeout, name=series.name)
        ops[str(series.library)].exercised.update(used["ops"])
        survey.rewrites.exercised.update(used["rewrites"])

    def work(backend: str) -> None:
        with WorkerPool(target) as pool:
            for series in console.track(
                [each for each in calls if each.library == backend], backend
            ):
                outcome = pool.attempt(series, partial(note, series))
                if outcome.status in ("broken", "unmeasured"):
                    survey.failures[series.name] = str(outcome.reason)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, ops))
    return survey
