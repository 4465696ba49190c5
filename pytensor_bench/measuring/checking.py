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

from pytensor_bench import console, hardware
from pytensor_bench.measuring.crew import Crew, imported_by
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.measuring.worker import Worker

# Each holds up to a gigabyte, and there are only so many backends to share out.
_MOST_CREWS = 4


@dataclass(frozen=True)
class Checked:
    outcomes: dict[Series, Outcome]
    versions: dict[str, str]


def check(target: Target, chosen: Sequence[Series]) -> Checked:
    # One library to a crew, since two C compilations would only wait for each other's lock.
    by_library = defaultdict(list)
    for series in sorted(chosen, key=lambda series: series.workload):
        by_library[series.role == "lifecycle", series.library].append(series)
    outcomes: dict[Series, Outcome] = {}
    progress = console.Progress(sum(not series.skip for series in chosen))
    crews = [Crew(target) for _ in range(min(_MOST_CREWS, len(hardware.usable_cores())))]
    idle: queue.SimpleQueue[Crew] = queue.SimpleQueue()
    interrupted = threading.Event()

    def work(batch: list[Series]) -> None:
        crew = idle.get()
        try:
            for _, members in groupby(batch, lambda series: series.workload):
                for series in takewhile(lambda _: not interrupted.is_set(), members):
                    outcomes[series] = crew.attempt(series, functools.partial(_verify, series))
                    if not series.skip:
                        progress.step(f"{series.name}: {outcomes[series].status}")
                crew.release()
        finally:
            idle.put(crew)

    with contextlib.ExitStack() as stack:
        for crew in crews:
            idle.put(stack.enter_context(crew))
        with ThreadPoolExecutor(len(crews)) as pool:
            try:
                list(pool.map(work, by_library.values()))
            except BaseException:
                interrupted.set()
                for crew in crews:
                    crew.interrupt()
                raise
    return Checked({series: outcomes[series] for series in chosen}, imported_by(crews))


def _verify(series: Series, worker: Worker) -> None:
    worker.ask("check", series.timeout, name=series.name)
