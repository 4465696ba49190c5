"""One more pair of each of some series, on all cores."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pytensor_bench.measure import catalogue
from pytensor_bench.measure.lanes import Lane, Lanes
from pytensor_bench.measure.parents import Parent, Parents
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.system import cores

# About what a fork spends on importing PyTensor.
_STARTUP_SECONDS = 0.5
# The flag tells a revision's second process from its first, if it is on both sides.
Side = tuple[Target, bool]


@dataclass(frozen=True)
class Wanted:
    # Each base with its head. All take turns together, and those that share a side its process.
    sides: Sequence[tuple[Side, Side]]
    # What it is expected to take.
    seconds: float


@dataclass(frozen=True)
class Paired:
    participants: dict[Side, Participant]
    # Its share of the round's time, without starting processes.
    seconds: float
    # For how long it has held how many cores.
    core_seconds: float


def run(
    wanted: Mapping[Series, Wanted],
    parents: Parents,
    deadline: float,
    keep: Callable[[Series, Paired], None],
    title: str | None,
) -> float:
    """Return what starting one process took."""
    starts = [0.0]
    # Here and not in a lane, where an interrupt would have to wait for pip.
    forks = {series: _parents_of(series, each.sides, parents) for series, each in wanted.items()}

    def pair(lanes: Lanes, lane: Lane, series: Series) -> None:
        is_first, started = not lane.pools, time.monotonic()
        if started > deadline:
            return
        participants = _take_turns(series, forks[series], lane)
        seconds = time.monotonic() - started
        core_seconds = seconds * min(len(participants), lane.cores)
        if is_first:
            usual = _STARTUP_SECONDS / min(len(participants), lane.cores)
            starts.append(start := min(usual, 0.9 * seconds / len(participants)))
            seconds -= start * len(participants)
        if not lane.is_interrupted:
            keep(series, Paired(participants, seconds / lanes.most_at_once, core_seconds))

    for is_alone in sorted(set(map(_needs_the_install_alone, wanted))):
        costs = {s: e.seconds for s, e in wanted.items() if _needs_the_install_alone(s) == is_alone}
        lanes = Lanes(costs, cores.for_timing(), most_lanes=1 if is_alone else None)
        with lanes.shown(title) if title else contextlib.nullcontext():
            lanes.run(partial(pair, lanes))
    return max(starts)


def _needs_the_install_alone(series: Series) -> bool:
    """It would also time its wait for PyTensor's lock on the revision's compiled modules."""
    return series.is_stage and series.caches == "usual" and series.unit == "seconds"


def _parents_of(
    series: Series, pairs: Sequence[tuple[Side, Side]], parents: Parents
) -> dict[Side, Parent | None]:
    """None for all if a pair would have two, whose difference would then be in every pair."""
    sides = dict.fromkeys(side for pair in pairs for side in pair)
    runs = {side: not catalogue.as_on(side[0], series).skip for side in sides}
    own = {side: parents.of(series, side[0]) if runs[side] else None for side in sides}
    return own if all(own[base] and own[base] is own[head] for base, head in pairs) else sides


def _take_turns(
    series: Series, parents: Mapping[Side, Parent | None], lane: Lane
) -> dict[Side, Participant]:
    def attempt(forks: Mapping[Side, Parent | None]) -> dict[Side, Participant]:
        participants = {
            side: Participant(
                lane.pool((side, parent), partial(WorkerPool, side[0], fork=parent)),
                catalogue.as_on(side[0], series),
            )
            for side, parent in forks.items()
        }
        take_turns(list(participants.values()), lane.cores)
        return participants

    if all(parents.values()):
        found = attempt(parents)
        if all(each.outcome.status in ("ok", "skipped") for each in found.values()):
            return found
    # A failure counts only in a new process.
    found = attempt(dict.fromkeys(parents))
    is_late = any(each.failed_late for each in found.values())
    return attempt(dict.fromkeys(parents)) if is_late else found
