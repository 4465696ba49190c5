"""Which of the open questions get the time that is left, by suspicion and by measured cost."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from pytensor_bench.measure.question import Answer
from pytensor_bench.stats.pairs import MOST_PAIRS, Pairs, fewest_for_alarm

# The spread that a pair is taken to have until there are some to go by.
_USUAL_SPREAD = 0.015
_SPARE_PAIRS = 3
# The numbers of further pairs that are tried for an estimate of the time left.
_STEPS = (1, 2, 3, 4, 6, 9, 13, 19, 28)


def next_round(waiting: Sequence[Answer], seconds_left: float) -> list[Answer]:
    """Time is held back for those that look like a change. The first is always taken."""
    if seconds_left == math.inf:
        return list(waiting)
    chosen: list[Answer] = []
    for answer in sorted(waiting, key=_rank):
        cost = _rounds_to_settle(answer.pairs) * seconds_of(answer)
        # Nothing is known of one that has not been tried, not even its cost.
        if cost <= seconds_left or not chosen or not answer.observations:
            chosen.append(answer)
            seconds_left -= cost
    return chosen


def seconds_of(answer: Answer) -> float:
    return answer.last.seconds or answer.question.series.usual_seconds


def seconds_to_finish(waiting: Sequence[Answer], goes_on: Callable[[Answer], bool]) -> float:
    """If each series' later pairs are like those that it has."""

    def pairs_to_come(answer: Answer) -> int:
        known = answer.pairs.log_ratios

        def is_open_after(more: int) -> bool:
            repeated = list(itertools.islice(itertools.cycle(known), len(known) + more))
            return goes_on(replace(answer, pairs=replace(answer.pairs, log_ratios=repeated)))

        # Noise seldom keeps an estimate beyond the threshold, where a series would get more.
        most = max(MOST_PAIRS - len(known), _SPARE_PAIRS)
        return next((more for more in _STEPS if more < most and not is_open_after(more)), most)

    return sum(seconds_of(each) * pairs_to_come(each) for each in waiting)


def _rank(answer: Answer) -> tuple[bool, float, float]:
    is_needed = answer.is_open(answer.question.goal.needs)
    return not is_needed, -_suspicion(answer.pairs), seconds_of(answer)


def _suspicion(pairs: Pairs) -> float:
    """By how many standard errors it is beyond the threshold. One that has no pair comes first."""
    if not pairs.log_ratios:
        return math.inf
    estimate = pairs.estimate
    error = math.hypot(estimate.standard_error, _USUAL_SPREAD / len(pairs.log_ratios))
    return (abs(estimate.centre) - math.log1p(pairs.threshold)) / error


def _rounds_to_settle(pairs: Pairs) -> int:
    if not pairs.log_ratios or pairs.spread is not None or _suspicion(pairs) < 0.5:
        return 1
    return max(1, fewest_for_alarm(pairs.error_rate) + _SPARE_PAIRS - len(pairs.log_ratios))
