"""Whether a series changed between two revisions, judged from pairs of fresh processes.

docs/method.md gives the reasoning.
"""

import functools
import math
from dataclasses import dataclass, field
from typing import Literal

from pytensor_bench.verdicts import estimates
from pytensor_bench.verdicts.estimates import Estimate

# The chance that a report on unchanged code raises any alarm at all.
REPORT_ERROR_RATE = 0.05
# The chance that one row's own interval misses.
ROW_ERROR_RATE = 0.05
TIME_THRESHOLD, COUNT_THRESHOLD = 0.03, 0.005
FEWEST_PAIRS, MOST_PAIRS = 3, 40
# If each process falls into one of two speeds by chance, this is how often, at worst, the head
# gets the slow one and the base the fast one.
_CHANCE_OF_UNLUCKY_PAIR = 0.25
# No ratio is claimed to be known worse than this, which also keeps exp() finite.
_WIDEST_MARGIN = math.log(1000)


@dataclass
class Pairs:
    version: str
    # This series' share of the report's error rate.
    error_rate: float
    # Whether the two sides ran on different dependencies.
    across_eras: bool
    # Head over base, one for each pair of processes.
    log_ratios: list[float] = field(default_factory=list)
    threshold: float = TIME_THRESHOLD
    # For a count, the standard deviation of a pair, which is known beforehand.
    spread: float | None = None

    @property
    def estimate(self) -> Estimate:
        return estimates.best(self.log_ratios, self.spread)


@dataclass(frozen=True)
class Verdict:
    # Open needs more pairs. Inconclusive has had all that it will get.
    kind: Literal["slower", "faster", "unchanged", "inconclusive", "open"]
    ratio: float | None = None
    interval: tuple[float, float] | None = None

    @property
    def is_change(self) -> bool:
        return self.kind in ("slower", "faster")


def judge(pairs: Pairs) -> Verdict:
    """It may be asked after every pair: the error rate holds whenever the asking stops."""
    count, smallest = len(pairs.log_ratios), math.log1p(pairs.threshold)
    if not count:
        return Verdict("open")
    if alarm := _alarm(pairs):
        return alarm
    estimate = pairs.estimate
    margin = estimate.margin(ROW_ERROR_RATE)
    is_enough = pairs.spread is not None or count >= FEWEST_PAIRS
    if is_enough and abs(estimate.centre) + margin < smallest:
        return _verdict("unchanged", estimate, margin)
    # A count gains little from more pairs, and each is slow.
    most = MOST_PAIRS if pairs.spread is None else FEWEST_PAIRS
    return _verdict("open" if count < most else "inconclusive", estimate, margin)


def is_undecided(pairs: Pairs) -> bool:
    return judge(pairs).kind == "open"


@functools.lru_cache(maxsize=4096)
def fewest_for_alarm(error_rate: float) -> int:
    """The rest of the error rate is for flukes that a trimmed mean falls for later."""
    allowed = error_rate * 2 / 3
    return next(n for n in range(FEWEST_PAIRS, 99) if _chance_of_fluke(n, 0) <= allowed)


def _alarm(pairs: Pairs) -> Verdict | None:
    count, smallest = len(pairs.log_ratios), math.log1p(pairs.threshold)
    options = estimates.candidates(pairs.log_ratios, pairs.spread)
    if all(abs(each.centre) < smallest for each in options):
        return None
    first = fewest_for_alarm(pairs.error_rate) if pairs.spread is None else 1
    if count < first:
        return None
    # Each time of asking gets a share of the error rate, and the shares add up to one.
    asked = count - first
    share = pairs.error_rate * 4 / ((asked + 4) * (asked + 5)) / len(options)
    if options[1:] and _chance_of_fluke(count, options[1].trimmed) > pairs.error_rate / 4:
        del options[1]
    estimate = min(options, key=lambda each: each.margin(share))
    margin = estimate.margin(share)
    if abs(estimate.centre) < smallest or abs(estimate.centre) <= margin:
        return None
    return _verdict("slower" if estimate.centre > 0 else "faster", estimate, margin)


def _chance_of_fluke(count: int, trimmed: int) -> float:
    """That all the pairs that count are unlucky alike. They would then agree closely, and lie."""
    chance = _CHANCE_OF_UNLUCKY_PAIR
    return 2 * sum(
        math.comb(count, others) * chance ** (count - others) * (1 - chance) ** others
        for others in range(trimmed + 1)
    )


def _verdict(
    kind: Literal["slower", "faster", "unchanged", "inconclusive", "open"],
    estimate: Estimate,
    margin: float,
) -> Verdict:
    centre = estimate.centre
    if margin > _WIDEST_MARGIN:
        return Verdict(kind, math.exp(centre))
    return Verdict(kind, math.exp(centre), (math.exp(centre - margin), math.exp(centre + margin)))
