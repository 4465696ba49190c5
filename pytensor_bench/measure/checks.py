"""Building and verifying series without timing them. Nothing is timed, so all cores are used."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from pytensor_bench.measure.lanes import Lane, Lanes
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.system import cores


@dataclass(frozen=True)
class Checked:
    outcomes: dict[Series, Outcome]
    versions: dict[str, str]


def check(target: Target, chosen: Sequence[Series]) -> Checked:
    outcomes = {series: Outcome("skipped", series.skip) for series in chosen if series.skip}
    versions: dict[str, str] = {}

    def work(lane: Lane, series: Series) -> None:
        # PyTensor compiles one C module at a time in a folder, and what its cache holds already
        # would never reach the shared store. A stage does not use that store.
        is_apart = not series.is_stage
        pool = lane.pool(is_apart, lambda: WorkerPool(target, is_apart))
        outcomes[series] = pool.attempt(series, functools.partial(_verify, series))
        versions.update(pool.versions)
        pool.release()

    waiting = {series: series.usual_seconds for series in chosen if not series.skip}
    # Here and not in a lane, where an interrupt would have to wait for pip.
    for series in {(each.subject, each.layer): each for each in waiting}.values():
        target.layers_for(series)
    lanes = Lanes(waiting, cores.for_building())
    with lanes.shown(f"Building on {target.label}"):
        lanes.run(work)
    return Checked({series: outcomes[series] for series in chosen}, versions)


def _verify(series: Series, worker: Worker) -> None:
    worker.ask("check", series.timeout, name=series.name)
