"""Whether a slowdown is beyond the threshold itself, which an alert needs.

A verdict shows only that the ratio is not 1. The watch asks again every night, so by that rule a
true 2% would read as 3% sooner or later.
"""

import math
from dataclasses import replace

from pytensor_bench.model.verdict import Verdict
from pytensor_bench.stats.pairs import MOST_PAIRS, ROW_ERROR_RATE, Pairs, is_undecided, judge

# Student's half of 1 in 1,000. Thirty nights at the very threshold then stay below 1 in 20.
_ERROR_RATE = 0.0005
_FEWEST_TO_GIVE_UP = 5


def is_shown(pairs: Pairs) -> bool:
    return judge(_excess(pairs)).verdict == Verdict.SLOWER


def wants_more(pairs: Pairs) -> bool:
    excess, count = _excess(pairs), len(pairs.log_ratios)
    if not is_undecided(excess):
        return False
    if count < _FEWEST_TO_GIVE_UP or (estimate := excess.estimate).centre >= 0:
        return True
    return count < MOST_PAIRS and estimate.centre + estimate.margin(ROW_ERROR_RATE) >= 0


def _excess(pairs: Pairs) -> Pairs:
    logs = [each - math.log1p(pairs.threshold) for each in pairs.log_ratios]
    return replace(pairs, log_ratios=logs, threshold=0.0, error_rate=_ERROR_RATE)
