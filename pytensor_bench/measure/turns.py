"""Timing several things in turns on one core, so that the machine's noise falls on all alike."""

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

from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats import estimates
from pytensor_bench.system import cache, cores, platforms

_MOST_ROUNDS, _FEWEST_ROUNDS = 60, 7
# The turns end early once their own scatter is small beside that between processes.
_ROUNDS_BETWEEN_LOOKS, _PRECISE_ENOUGH = 15, 0.005
_SECONDS_EACH = 0.25
# A call of seconds gets fewer turns, so that its pairs come as surely as any other's.
_MOST_SECONDS_EACH = 2.0
# Beyond this ratio of speeds, each side keeps the batch that suits it.
_FAR_APART = 10
_Item = TypeVar("_Item")


@dataclass
class Participant:
    pool: WorkerPool
    series: Series
    unwrapped: bool = False
    outcome: Outcome = field(default_factory=lambda: Outcome("ok"))
    samples: list[float] = field(default_factory=list)
    # Whether it failed after it was prepared, in a process that another series may have damaged.
    failed_late: bool = False
    # In one of its batches.
    _calls: int | None = field(default=None, init=False)
    # How many samples it gives, if that is not ours to choose.
    _turns: int | None = field(default=None, init=False)

    def prepare(self, worker: Worker) -> None:
        self._calls = worker.prepare(self.series, self.unwrapped)
        # Code that has just been compiled can run 10% faster or slower than when it is loaded.
        if worker.ask("has_compiled"):
            worker.stop()
            self._calls = worker.prepare(self.series, self.unwrapped)
        if self.series.role == "test":
            self._turns = worker.ask("turns", name=self.series.name)

    def _match(self, calls: int, folder: str, worker: Worker) -> None:
        worker.ask(
            "match", name=self.series.name, unwrapped=self.unwrapped, calls=calls, folder=folder
        )

    def sample(self, worker: Worker) -> None:
        self.samples.append(worker.sample(self.series, self.unwrapped))

    def verify(self, worker: Worker) -> None:
        worker.verify(self.series, self.unwrapped)
        # A cold compile imports nothing before its first sample.
        self.pool.versions |= worker.ask("versions")


def take_turns(participants: Sequence[Participant], most_cores: int | None = None) -> None:
    """Give each participant one sample for each round, or none and the reason why."""
    pools = list(dict.fromkeys(participant.pool for participant in participants))
    wanted = min(len(pools), most_cores or cores.for_timing())
    try:
        with cores.claim(wanted, lambda: pools[0].is_interrupted) as own:
            _pin(pools, own)
            _prepare(participants, pools, len(own))
            _match(_running(participants))
            # Counts and memory do not depend on the core, so those are taken side by side.
            if not any(p.series.is_counted or p.series.unit == "bytes" for p in participants):
                _pin(pools, own[:1])
            _sample_in_rounds(participants)
            _pin(pools, own)
            for participant in _running(participants):
                _guarded(participant, participant.verify)
            _side_by_side(WorkerPool.release, pools, len(own))
    except BaseException:
        for pool in pools:
            pool.interrupt()
        raise
    _pin(pools, platforms.allowed_cores())


def _pin(pools: list[WorkerPool], own: list[int]) -> None:
    for pool in pools:
        pool.pin(own)


def _prepare(participants: Sequence[Participant], pools: list[WorkerPool], at_once: int) -> None:
    """Pools compile side by side. Nothing is timed until all of them have finished."""

    def compile_for(pool: WorkerPool) -> None:
        own = [participant for participant in participants if participant.pool is pool]
        # Twice, because a failure ends the process and with it what had been compiled.
        for participant in own + own:
            whole = next(each for each in own if each.series == participant.series)
            if whole.outcome.status != "ok":
                participant.outcome = whole.outcome
            elif participant.outcome.status == "ok":
                participant.outcome = pool.attempt(participant.series, participant.prepare)

    _side_by_side(compile_for, random.sample(pools, len(pools)), at_once)


def _match(participants: Sequence[Participant]) -> None:
    """Give the sides of a series the same input pages, and batches of the same number of calls.

    Later calls find the processor's caches warmer, so a longer batch would pass for a speed-up.
    """
    sizes = defaultdict(list)
    for participant in participants:
        if participant._calls:
            sizes[participant.series.name, participant.unwrapped].append(participant._calls)
    # The pages outlive their files.
    with tempfile.TemporaryDirectory() as folder:
        for participant in participants:
            if own := participant._calls:
                common = statistics.median_low(
                    sizes[participant.series.name, participant.unwrapped]
                )
                is_near = max(own, common) <= _FAR_APART * min(own, common)
                _guarded(
                    participant, partial(participant._match, common if is_near else own, folder)
                )
                if participant.failed_late:
                    cache.require_space()


def _side_by_side(job: Callable[[_Item], None], items: Sequence[_Item], at_once: int) -> None:
    threads = ThreadPoolExecutor(max(1, at_once))
    try:
        list(threads.map(job, items))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _sample_in_rounds(participants: Sequence[Participant]) -> None:
    if all(
        participant.series.can_overlap or participant.series.is_counted
        for participant in participants
    ):
        # Whole processes on one core: the system's scheduler gives them their turns.
        running = random.sample(_running(participants), len(_running(participants)))
        _side_by_side(
            lambda participant: _guarded(participant, participant.sample), running, len(running)
        )
        return
    # A life-cycle sample is a whole process.
    is_slow = any(participant.series.role == "lifecycle" for participant in participants)
    fixed = min(filter(None, (each._turns for each in _running(participants))), default=None)
    started = time.monotonic()
    for done in range(fixed or (1 if is_slow else _MOST_ROUNDS)):
        allowed = _SECONDS_EACH if done >= _FEWEST_ROUNDS else _MOST_SECONDS_EACH
        if done and not fixed and time.monotonic() - started > allowed * len(participants):
            break
        running = _running(participants)
        if done and done % _ROUNDS_BETWEEN_LOOKS == 0 and _is_precise(running):
            break
        for participant in random.sample(running, len(running)):
            _guarded(participant, participant.sample)


def _is_precise(participants: Sequence[Participant]) -> bool:
    if any(min(participant.samples) <= 0 for participant in participants):
        return False
    ratios = (
        [math.log(a / b) for a, b in zip(one.samples, other.samples, strict=True)]
        for one, other in itertools.pairwise(participants)
    )
    return all(estimates.best(each).standard_error < _PRECISE_ENOUGH for each in ratios)


def _running(participants: Sequence[Participant]) -> list[Participant]:
    return [participant for participant in participants if participant.outcome.status == "ok"]


def _guarded(participant: Participant, job: Callable[[Worker], None]) -> None:
    try:
        job(participant.pool.worker(participant.series))
    except BrokenError as error:
        participant.pool.replace_worker(participant.series)
        participant.outcome, participant.samples = error.outcome, []
        participant.failed_late = True
