"""Timing several things in turns on one core, so that the machine's mood falls on all alike."""

import itertools
import math
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from pytensor_bench import cache, hardware
from pytensor_bench.measuring.crew import Crew
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.worker import BrokenError, Worker
from pytensor_bench.verdicts import estimates

_MOST_ROUNDS, _FEWEST_ROUNDS = 120, 7
# The turns end early once their own scatter is small beside the luck of a process.
_ROUNDS_BETWEEN_LOOKS, _PRECISE_ENOUGH = 20, 0.004
_SECONDS_EACH = 0.25
# A call of seconds gets fewer turns, so that its pairs come as surely as any other's.
_MOST_SECONDS_EACH = 2.0
# Beyond this ratio of speeds, each side keeps the batch that suits it.
_FAR_APART = 10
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
    # In one of its batches.
    _calls: int | None = field(default=None, init=False)

    def prepare(self, worker: Worker) -> None:
        self._calls = worker.prepare(self.series, self.unwrapped)

    def _match(self, calls: int, folder: str, worker: Worker) -> None:
        worker.ask(
            "match", name=self.series.name, unwrapped=self.unwrapped, calls=calls, folder=folder
        )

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
        _match(_running(entrants))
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


def _match(entrants: Sequence[Entrant]) -> None:
    """Give the sides of a series the same input pages, and batches of the same number of calls.

    Later calls find the processor's caches warmer, so a longer batch would pass for a speed-up.
    """
    sizes = defaultdict(list)
    for entrant in entrants:
        if entrant._calls:
            sizes[entrant.series.name, entrant.unwrapped].append(entrant._calls)
    # The pages outlive their files.
    with tempfile.TemporaryDirectory() as folder:
        for entrant in entrants:
            if own := entrant._calls:
                common = statistics.median_low(sizes[entrant.series.name, entrant.unwrapped])
                is_near = max(own, common) <= _FAR_APART * min(own, common)
                _guarded(entrant, partial(entrant._match, common if is_near else own, folder))
                if entrant.failed_late:
                    cache.require_space()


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
    started = time.monotonic()
    for done in range(1 if is_slow else _MOST_ROUNDS):
        allowed = _SECONDS_EACH if done >= _FEWEST_ROUNDS else _MOST_SECONDS_EACH
        if done and time.monotonic() - started > allowed * len(entrants):
            break
        running = _running(entrants)
        if done and done % _ROUNDS_BETWEEN_LOOKS == 0 and _is_precise(running):
            break
        for entrant in random.sample(running, len(running)):
            _guarded(entrant, entrant.sample)


def _is_precise(entrants: Sequence[Entrant]) -> bool:
    if any(min(entrant.samples) <= 0 for entrant in entrants):
        return False
    ratios = (
        [math.log(a / b) for a, b in zip(one.samples, other.samples, strict=True)]
        for one, other in itertools.pairwise(entrants)
    )
    return all(estimates.best(each).standard_error < _PRECISE_ENOUGH for each in ratios)


def _running(entrants: Sequence[Entrant]) -> list[Entrant]:
    return [entrant for entrant in entrants if entrant.outcome.status == "ok"]


def _guarded(entrant: Entrant, job: Callable[[Worker], None]) -> None:
    try:
        job(entrant.crew.worker(entrant.series))
    except BrokenError as error:
        entrant.crew.replace_worker(entrant.series)
        entrant.outcome, entrant.samples = Outcome("broken", str(error)), []
        entrant.failed_late = True
