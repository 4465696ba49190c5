"""Which of the open comparisons get the time that is left."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from pytensor_bench._stats.pairs import Pairs, fewest_for_alarm

# The spread that a pair is taken to have until there are some to go by.
_USUAL_SPREAD = 0.015
_SPARE_PAIRS = 3


@dataclass(frozen=True)
class Candidate:
    pairs: Pairs
    # What one more pair of it would take, beside starting the processes.
    seconds: float
    # The processes that it needs, which it may share with others.
    sides: Collection[Hashable]


def next_round(candidates: Sequence[Candidate], seconds_left: float, startup: float) -> list[int]:
    """The positions of those to measure. Time is held back for any that look like a change.

    `startup` is what one process adds to a round.
    """
    ranked = sorted(range(len(candidates)), key=lambda i: -_suspicion(candidates[i].pairs))
    chosen: list[int] = []
    starts: Counter[Hashable] = Counter()
    spare = seconds_left
    for position in ranked:
        candidate = candidates[position]
        rounds = _rounds_to_settle(candidate.pairs)
        needed = Counter(dict.fromkeys(candidate.sides, rounds))
        cost = rounds * candidate.seconds + (needed - starts).total() * startup
        # The likeliest change is tried even if there may not be time to prove it.
        if cost <= spare or (not chosen and cost / rounds <= seconds_left):
            chosen.append(position)
            starts |= needed
            spare -= cost
    return sorted(chosen)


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
