"""The same series on two revisions, in one fresh pair of processes after another."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytensor_bench import console, hardware
from pytensor_bench.measuring import catalogue
from pytensor_bench.measuring.crew import Crew
from pytensor_bench.measuring.interleaving import Entrant, race
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.verdicts import _unfinished, effort
from pytensor_bench.verdicts.estimates import median_log_ratio
from pytensor_bench.verdicts.pairs import (
    COUNT_THRESHOLD,
    MOST_PAIRS,
    TIME_THRESHOLD,
    Pairs,
    is_undecided,
)

_OK = Outcome("ok")
# The standard deviation of a pair of counts. JAX's threads add work that varies.
_COUNT_SPREAD, _COUNT_SPREAD_WITH_THREADS = 0.0015, 0.01
# With that spread, no affordable number of pairs shows a count to be within the usual threshold.
_COUNT_THRESHOLD_WITH_THREADS = 0.02
# The rest of a series' error rate is for the test of large changes, and for heavy tails.
_SHARE_OF_STUDENTS_TEST = 0.5
# About what a process spends on starting Python and importing PyTensor.
_STARTUP_SECONDS = 2.5
# Without a fixed budget, each question gets enough pairs to be called unchanged.
_ROUNDS_FOR_ALL = 5
# Whatever a question's own rule wants.
_MOST_ROUNDS = 5 * MOST_PAIRS


@dataclass(eq=False)
class Question:
    series: Series
    base: Target
    head: Target
    pairs: Pairs
    wants_more: Callable[[Pairs], bool] = is_undecided
    # Of the base and of the head. Nothing more is measured once either is not ok.
    outcomes: tuple[Outcome, Outcome] = (_OK, _OK)
    # For each pair that this process has made: the base's samples, and the head's.
    samples: list[tuple[list[float], list[float]]] = field(default_factory=list)
    # What the last pair took.
    seconds: float = 0.0

    @property
    def runs_on_both(self) -> bool:
        return self.outcomes == (_OK, _OK)

    @property
    def is_open(self) -> bool:
        without_ratio = len(self.samples) - len(self.pairs.log_ratios)
        is_tired = without_ratio >= MOST_PAIRS or len(self.samples) >= _MOST_ROUNDS
        return self.runs_on_both and not is_tired and self.wants_more(self.pairs)


@dataclass(frozen=True)
class Budget:
    seconds: float = math.inf
    # If so, filling cold caches is not counted, and the time limits only the rows that look flat.
    is_elastic: bool = False
    # If so, each question gets one pair whatever the time, so that no failure goes unseen.
    tries_all: bool = True


def new_pairs(
    series: Series, error_rate: float, across_eras: bool, threshold: float | None = None
) -> Pairs:
    spread, usual = 0.0 if series.unit == "nodes" else None, TIME_THRESHOLD
    if series.is_counted and series.library in ("jax", "torch"):
        spread, usual = _COUNT_SPREAD_WITH_THREADS, _COUNT_THRESHOLD_WITH_THREADS
    elif series.is_counted:
        spread, usual = _COUNT_SPREAD, COUNT_THRESHOLD
    error_rate *= _SHARE_OF_STUDENTS_TEST
    return Pairs(series.version, error_rate, across_eras, [], threshold or usual, spread)


def settle(
    questions: Sequence[Question],
    budget: Budget,
    after_each_round: Callable[[], None] = lambda: None,
    is_quiet: bool = False,
) -> dict[Target, dict[str, str]]:
    """Add pairs until no question is open or the time is up. Return what each side imported.

    A process keeps its luck with memory layout for life, so a pair of them is one observation.
    """
    versions: dict[Target, dict[str, str]] = defaultdict(dict)
    deadline = time.monotonic() + budget.seconds
    durations: list[float] = []
    startup = 0.0
    while waiting := [question for question in questions if question.is_open]:
        # Only the second round shows what a pair costs once the caches are full.
        is_free = len(durations) < (2 if budget.is_elastic else 1 if budget.tries_all else 0)
        left = deadline - time.monotonic()
        chosen = waiting if is_free else _affordable(waiting, left, startup)
        if budget.is_elastic:
            wanted = {*chosen, *_pursued(questions, waiting)}
            chosen = [question for question in waiting if question in wanted]
        if not chosen:
            break
        if not is_quiet:
            bound = "about" if budget.is_elastic else "at most"
            limit = f", {bound} {console.duration(left)} left" if 0 < left < math.inf else ""
            console.note(f"Round {len(durations) + 1}: {len(chosen)} to pair{limit}")
        started = time.monotonic()
        try:
            is_open_ended = is_free or budget.is_elastic
            startup = _round(chosen, math.inf if is_open_ended else deadline, versions)
        finally:
            after_each_round()
        durations.append(time.monotonic() - started)
        if budget.is_elastic and len(durations) == 2:
            deadline += max(0, durations[0] - durations[1])
    return versions


def _pursued(questions: Sequence[Question], waiting: list[Question]) -> list[Question]:
    """Those that go on when the time is up, since a report without them could not be trusted."""
    if _unfinished.is_nothing_judged([question.pairs for question in questions]):
        return waiting
    return [
        question
        for question in waiting
        if (question.pairs.spread is None and len(question.samples) < _ROUNDS_FOR_ALL)
        or _unfinished.looks_like_change(question.pairs)
        or _unfinished.could_be_serious(question.pairs)
    ]


def _affordable(waiting: list[Question], seconds_left: float, startup: float) -> list[Question]:
    candidates = [effort.Candidate(each.pairs, each.seconds, _sides(each)) for each in waiting]
    return [waiting[i] for i in effort.next_round(candidates, seconds_left, startup)]


def _round(
    questions: list[Question], deadline: float, versions: dict[Target, dict[str, str]]
) -> float:
    """Return what starting one process took.

    Questions that share a revision share its process, and all of one series race together.
    """
    startup = 0.0
    by_series = defaultdict(list)
    for question in questions:
        by_series[question.series].append(question)
    with contextlib.ExitStack() as stack:
        crews = {
            side: stack.enter_context(Crew(side[0]))
            for side in dict.fromkeys(side for each in questions for side in _sides(each))
        }
        for position, (series, group) in enumerate(by_series.items()):
            started = time.monotonic()
            if started > deadline:
                break
            entrants = _race(series, group, crews)
            seconds = time.monotonic() - started
            if position == 0:
                usual = _STARTUP_SECONDS / min(len(entrants), len(hardware.usable_cores()))
                startup = min(usual, 0.9 * seconds / len(entrants))
                seconds -= startup * len(entrants)
            for question in group:
                _record(question, *(entrants[side] for side in _sides(question)))
                question.seconds = seconds / len(group)
        for (target, _), crew in crews.items():
            versions[target] |= crew.versions
    return startup


_Side = tuple[Target, bool]


def _sides(question: Question) -> tuple[_Side, _Side]:
    """The same revision on both sides still needs two processes."""
    return (question.base, False), (question.head, question.head == question.base)


def _race(series: Series, group: list[Question], crews: dict[_Side, Crew]) -> dict[_Side, Entrant]:
    sides = dict.fromkeys(side for question in group for side in _sides(question))
    for _ in range(2):
        entrants = {side: Entrant(crews[side], catalogue.as_on(side[0], series)) for side in sides}
        race(list(entrants.values()))
        if not any(entrant.failed_late for entrant in entrants.values()):
            break
    return entrants


def _record(question: Question, before: Entrant, after: Entrant) -> None:
    question.outcomes = before.outcome, after.outcome
    if question.runs_on_both:
        question.samples.append((before.samples, after.samples))
        log_ratio = median_log_ratio(after.samples, before.samples)
        if log_ratio is not None:
            question.pairs.log_ratios.append(round(log_ratio, 5))
