"""Which of the open comparisons get the time that is left."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.stats.pairs import MOST_PAIRS, Pairs, fewest_for_alarm, is_undecided

# The spread that a pair is taken to have until there are some to go by.
_USUAL_SPREAD = 0.015
_SPARE_PAIRS = 3
# The numbers of further pairs that are tried for an estimate of the time left.
_STEPS = (1, 2, 3, 4, 6, 9, 13, 19, 28)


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


def seconds_to_finish(candidates: Sequence[Candidate], startup: float) -> float:
    """If each series' later pairs are like those that it has."""
    needed = [_pairs_to_come(each.pairs) for each in candidates]
    processes = len({side for each in candidates for side in each.sides})
    own = sum(each.seconds * more for each, more in zip(candidates, needed, strict=True))
    return own + startup * processes * max(needed, default=0)


def _pairs_to_come(pairs: Pairs) -> int:
    def is_open_after(more: int) -> bool:
        repeated = itertools.islice(itertools.cycle(pairs.log_ratios), len(pairs.log_ratios) + more)
        return is_undecided(replace(pairs, log_ratios=list(repeated)))

    # Noise seldom keeps an estimate beyond the threshold, where a series would get more.
    most = max(MOST_PAIRS - len(pairs.log_ratios), _SPARE_PAIRS)
    return next((more for more in _STEPS if more < most and not is_open_after(more)), most)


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
