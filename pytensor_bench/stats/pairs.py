"""Whether a series changed between two revisions, judged from pairs of fresh processes.

docs/method.md gives the reasoning.
"""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Literal

from pytensor_bench.stats import estimates
from pytensor_bench.stats.estimates import Estimate

# The chance that a report on unchanged code raises any alarm at all.
REPORT_ERROR_RATE = 0.01
# The chance that an interval misses, where no verdict rests on it.
ROW_ERROR_RATE = 0.05
TIME_THRESHOLD, COUNT_THRESHOLD = 0.03, 0.005
FEWEST_PAIRS, MOST_PAIRS = 3, 40
# A count gains little from more pairs, and each is slow.
_MOST_PAIRS_OF_COUNTS = 6
# A series whose estimate is beyond the threshold gets this many times as many.
_PURSUIT = 5
# If each process falls into one of two speeds by chance, this is how often, at worst, the head
# gets the slow one and the base the fast one.
_CHANCE_OF_SKEWED_PAIR = 0.25
# How often, at worst, unchanged code gives a pair that is beyond each ratio in one direction.
_CHANCE_BEYOND = {25.0: 0.005, 1.5: _CHANCE_OF_SKEWED_PAIR}
# Two-sided, at each judging. The simulations in tests/verdicts give the rates that follow.
_UNCHANGED_ERROR_RATE = 0.005
# That the pairs which count all err the same way, and so hide a change.
_HIDING_ERROR_RATE = 0.002
# No ratio is claimed to be known worse than this, which also keeps exp() finite.
_WIDEST_MARGIN = math.log(1000)


@dataclass
class Pairs:
    version: str
    # Of Student's test. The test of large changes can add up to half as much again.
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

    def goes_on_from(self, other: "Pairs") -> bool:
        """Whether it is the other set with more pairs added."""
        start = self.log_ratios[: len(other.log_ratios)]
        return len(start) < len(self.log_ratios) and replace(self, log_ratios=start) == other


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
    """It may be asked after every pair: the error rates hold whenever the asking stops."""
    return _judged(tuple(pairs.log_ratios), pairs.error_rate, pairs.threshold, pairs.spread)


@functools.lru_cache(maxsize=16384)
def _judged(
    log_ratios: tuple[float, ...], error_rate: float, threshold: float, spread: float | None
) -> Verdict:
    pairs = Pairs("", error_rate, False, list(log_ratios), threshold, spread)
    count = len(pairs.log_ratios)
    if not count:
        return Verdict("open")
    options = estimates.candidates(pairs.log_ratios, pairs.spread)
    if settled := _alarm(pairs, options) or _large_change(pairs) or _unchanged(pairs, options):
        return settled
    estimate = pairs.estimate
    most = MOST_PAIRS if pairs.spread is None else _MOST_PAIRS_OF_COUNTS
    if abs(estimate.centre) >= math.log1p(pairs.threshold):
        most *= _PURSUIT
    kind: Literal["open", "inconclusive"] = "open" if count < most else "inconclusive"
    return _verdict(kind, estimate, estimate.margin(_UNCHANGED_ERROR_RATE))


def is_undecided(pairs: Pairs) -> bool:
    return judge(pairs).kind == "open"


def weight(pairs: Pairs) -> tuple[bool, bool, int]:
    """Of several sets for the same two commits, the highest decides."""
    return judge(pairs).is_change, not is_undecided(pairs), len(pairs.log_ratios)


@functools.lru_cache(maxsize=4096)
def fewest_for_alarm(error_rate: float) -> int:
    """The rest of the error rate is for flukes that a trimmed mean falls for later."""
    allowed = error_rate * 2 / 3
    return next(n for n in range(FEWEST_PAIRS, 99) if _chance_of_fluke(n, 0) <= allowed)


def _alarm(pairs: Pairs, options: list[Estimate]) -> Verdict | None:
    count, smallest = len(pairs.log_ratios), math.log1p(pairs.threshold)
    if all(abs(each.centre) < smallest for each in options):
        return None
    first = fewest_for_alarm(pairs.error_rate) if pairs.spread is None else 1
    if count < first:
        return None
    share = pairs.error_rate * _share_of_asking(count - first) / len(options)
    if options[1:] and _chance_of_fluke(count, options[1].trimmed) > pairs.error_rate / 4:
        options = options[:1]
    estimate = min(options, key=lambda each: each.margin(share))
    margin = estimate.margin(share)
    if abs(estimate.centre) < smallest or abs(estimate.centre) <= margin:
        return None
    return _verdict("slower" if estimate.centre > 0 else "faster", estimate, margin)


def _large_change(pairs: Pairs) -> Verdict | None:
    """Every pair is further out than noise explains, however little they agree on the size.

    Student's interval alone would widen as a slowdown got worse in some of the pairs.
    """
    count, sign = len(pairs.log_ratios), math.copysign(1, pairs.log_ratios[0])
    nearest = min(sign * each for each in pairs.log_ratios)
    for ratio, chance in _CHANCE_BEYOND.items():
        bound = math.log(max(ratio, 1 + pairs.threshold))
        is_enough = count >= FEWEST_PAIRS and 2 * chance**count <= pairs.error_rate / 4
        if is_enough and nearest >= bound:
            estimate = pairs.estimate
            size, margin = abs(estimate.centre), estimate.margin(REPORT_ERROR_RATE)
            ends = max(size - margin, bound), size + min(margin, _WIDEST_MARGIN)
            low, high = sorted(math.exp(sign * end) for end in ends)
            return Verdict("slower" if sign > 0 else "faster", math.exp(sign * size), (low, high))
    return None


def _unchanged(pairs: Pairs, options: list[Estimate]) -> Verdict | None:
    count = len(pairs.log_ratios)
    for estimate in sorted(options, key=lambda each: each.margin(_UNCHANGED_ERROR_RATE)):
        margin = estimate.margin(_UNCHANGED_ERROR_RATE)
        if abs(estimate.centre) + margin < math.log1p(pairs.threshold) and (
            pairs.spread is not None
            or _chance_of_fluke(count, estimate.trimmed) <= _HIDING_ERROR_RATE
        ):
            return _verdict("unchanged", estimate, margin)
    return None


def _share_of_asking(earlier: int) -> float:
    """Each time of asking gets a share of the error rate, and the shares add up to one."""
    return 4 / ((earlier + 4) * (earlier + 5))


@functools.lru_cache(maxsize=4096)
def _chance_of_fluke(count: int, trimmed: int) -> float:
    """That all the pairs that count err the same way, and so agree on a wrong ratio."""
    chance = _CHANCE_OF_SKEWED_PAIR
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
