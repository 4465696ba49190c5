"""Building and verifying series without timing them. Nothing is timed, so all cores are used."""

import contextlib
import functools
import queue
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, takewhile

from pytensor_bench._measure.target import Target
from pytensor_bench._measure.worker import Worker
from pytensor_bench._measure.worker_pool import WorkerPool, imported_by
from pytensor_bench._model.series import Outcome, Series
from pytensor_bench._system import console, hardware

# Each holds up to a gigabyte, and there are only so many backends to share out.
_MOST_POOLS = 4


@dataclass(frozen=True)
class Checked:
    outcomes: dict[Series, Outcome]
    versions: dict[str, str]


def check(target: Target, chosen: Sequence[Series]) -> Checked:
    # One library to a pool, since two C compilations would only wait for each other's lock.
    by_library = defaultdict(list)
    for series in sorted(chosen, key=lambda series: series.workload):
        # Tests name no library, and are shared out by their function.
        library = series.benchmark if series.role == "test" else series.library
        by_library[series.role == "lifecycle", library].append(series)
    outcomes: dict[Series, Outcome] = {}
    progress = console.Progress(sum(not series.skip for series in chosen))
    pools = [WorkerPool(target) for _ in range(min(_MOST_POOLS, len(hardware.usable_cores())))]
    idle: queue.SimpleQueue[WorkerPool] = queue.SimpleQueue()
    interrupted = threading.Event()

    def work(batch: list[Series]) -> None:
        pool = idle.get()
        try:
            for _, members in groupby(batch, lambda series: series.workload):
                for series in takewhile(lambda _: not interrupted.is_set(), members):
                    outcomes[series] = pool.attempt(series, functools.partial(_verify, series))
                    if not series.skip:
                        progress.step(f"{series.name}: {outcomes[series].status}")
                pool.release()
        finally:
            idle.put(pool)

    with contextlib.ExitStack() as stack:
        for pool in pools:
            idle.put(stack.enter_context(pool))
        with ThreadPoolExecutor(len(pools)) as threads:
            try:
                list(threads.map(work, by_library.values()))
            except BaseException:
                interrupted.set()
                for pool in pools:
                    pool.interrupt()
                raise
    return Checked({series: outcomes[series] for series in chosen}, imported_by(pools))


def _verify(series: Series, worker: Worker) -> None:
    worker.ask("check", series.timeout, name=series.name)
