"""Timing several things in turns on one core, so that the machine's mood falls on all alike."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from pytensor_bench import hardware
from pytensor_bench.measuring.crew import Crew
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.worker import BrokenError, Worker

_MOST_ROUNDS, _FEWEST_ROUNDS = 30, 7
_SECONDS_EACH = 0.25
_Item = TypeVar("_Item")


@dataclass
class Entrant:
    crew: Crew
    series: Series
    unwrapped: bool = False
    outcome: Outcome = field(default_factory=lambda: Outcome("ok"))
    samples: list[float] = field(default_factory=list)
    # Whether it failed after it was prepared, in a process that another series may have damaged.
    failed_late: bool = False

    def prepare(self, worker: Worker) -> None:
        worker.prepare(self.series, self.unwrapped)

    def sample(self, worker: Worker) -> None:
        self.samples.append(worker.sample(self.series, self.unwrapped))

    def verify(self, worker: Worker) -> None:
        worker.verify(self.series, self.unwrapped)


def race(entrants: Sequence[Entrant]) -> None:
    """Give each entrant one sample for each round, or none and the reason why."""
    crews = list(dict.fromkeys(entrant.crew for entrant in entrants))
    cores = hardware.usable_cores()
    try:
        _prepare(entrants, crews)
        # A count does not depend on the core, so those are taken side by side.
        if not any(entrant.series.is_counted for entrant in entrants):
            for crew in crews:
                crew.pin(cores[-1:])
        _take_turns(entrants)
        for entrant in _running(entrants):
            _guarded(entrant, entrant.verify)
    except BaseException:
        for crew in crews:
            crew.interrupt()
        raise
    for crew in crews:
        crew.pin(cores)
    _side_by_side(Crew.release, crews, len(cores))


def _prepare(entrants: Sequence[Entrant], crews: list[Crew]) -> None:
    """Crews compile side by side. Nothing is timed until all of them have finished."""

    def compile_for(crew: Crew) -> None:
        own = [entrant for entrant in entrants if entrant.crew is crew]
        # Twice, because a failure ends the process and with it what had been compiled.
        for entrant in own + own:
            whole = next(each for each in own if each.series == entrant.series)
            if whole.outcome.status != "ok":
                entrant.outcome = whole.outcome
            elif entrant.outcome.status == "ok":
                entrant.outcome = crew.attempt(entrant.series, entrant.prepare)

    _side_by_side(compile_for, random.sample(crews, len(crews)), len(hardware.usable_cores()))


def _side_by_side(job: Callable[[_Item], None], items: Sequence[_Item], at_once: int) -> None:
    pool = ThreadPoolExecutor(max(1, at_once))
    try:
        list(pool.map(job, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _take_turns(entrants: Sequence[Entrant]) -> None:
    if all(entrant.series.can_overlap or entrant.series.is_counted for entrant in entrants):
        # Whole processes on one core: the system's scheduler gives them their turns.
        running = random.sample(_running(entrants), len(_running(entrants)))
        _side_by_side(lambda entrant: _guarded(entrant, entrant.sample), running, len(running))
        return
    # A life-cycle sample is a whole process.
    is_slow = any(entrant.series.role == "lifecycle" for entrant in entrants)
    deadline = time.monotonic() + _SECONDS_EACH * len(entrants)
    for done in range(1 if is_slow else _MOST_ROUNDS):
        if done >= _FEWEST_ROUNDS and time.monotonic() > deadline:
            break
        running = _running(entrants)
        for entrant in random.sample(running, len(running)):
            _guarded(entrant, entrant.sample)


def _running(entrants: Sequence[Entrant]) -> list[Entrant]:
    return [entrant for entrant in entrants if entrant.outcome.status == "ok"]


def _guarded(entrant: Entrant, job: Callable[[Worker], None]) -> None:
    try:
        job(entrant.crew.worker(entrant.series))
    except BrokenError as error:
        entrant.crew.replace_worker(entrant.series)
        entrant.outcome, entrant.samples = Outcome("broken", str(error)), []
        entrant.failed_late = True
