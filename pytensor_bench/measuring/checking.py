"""Building and verifying series without timing them. Nothing is timed, so all cores are used."""

import contextlib
import functools
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pytensor_bench import console, hardware
from pytensor_bench.measuring.crew import Crew
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.measuring.worker import Worker

# Each holds up to a gigabyte, and there are only so many backends to share out.
_MOST_CREWS = 4
_SAMPLES_BEFORE_VERIFYING = 3


@dataclass(frozen=True)
class Checked:
    outcomes: dict[Series, Outcome]
    versions: dict[str, str]


def check(target: Target, chosen: Sequence[Series]) -> Checked:
    # One library to a crew, since two C compilations would only wait for each other's lock.
    by_library = defaultdict(list)
    for series in chosen:
        by_library[series.role == "lifecycle", series.library].append(series)
    waiting = deque(by_library.values())
    outcomes: dict[Series, Outcome] = {}
    versions: dict[str, str] = {}
    progress = console.Progress(len(chosen))

    def work(crew: Crew) -> None:
        with contextlib.suppress(IndexError):
            while batch := waiting.popleft():
                while batch:
                    series = batch.pop(0)
                    outcomes[series] = crew.attempt(series, functools.partial(_verify, series))
                    progress.step(f"{series.name}: {outcomes[series].status}")
                    if not (batch and batch[0].workload == series.workload):
                        crew.release()
        versions.update(crew.versions)

    count = min(_MOST_CREWS, len(hardware.usable_cores()), len(waiting))
    with contextlib.ExitStack() as stack:
        crews = [stack.enter_context(Crew(target)) for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:
            try:
                list(pool.map(work, crews))
            except BaseException:
                for batch in by_library.values():
                    batch.clear()
                for crew in crews:
                    crew.interrupt()
                raise
    return Checked({series: outcomes[series] for series in chosen}, versions)


def _verify(series: Series, worker: Worker) -> None:
    for _ in range(1 if series.role == "lifecycle" else _SAMPLES_BEFORE_VERIFYING):
        worker.sample(series)
    worker.verify(series)
