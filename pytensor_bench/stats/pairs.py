"""Whether a series changed between two revisions, judged from pairs of fresh processes.

docs/method.md gives the reasoning.
"""

import functools
import math
from dataclasses import dataclass, field, replace

from pytensor_bench.model.series import Outcome
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.stats import estimates
from pytensor_bench.stats.estimates import Estimate

# The chance that a report on unchanged code raises any alarm at all.
REPORT_ERROR_RATE = 0.01
# The chance that an interval misses, where no verdict rests on it.
ROW_ERROR_RATE = 0.05
TIME_THRESHOLD, COUNT_THRESHOLD = 0.03, 0.005
FEWEST_PAIRS, MOST_PAIRS = 3, 40
# Where pairs are dear, a series that is shown to be within this needs no more. It is below
# 10%, or with a look after every pair, two in a hundred slowdowns of that size would pass.
ENOUGH = 1.08
# A count gains little from more pairs, and each is slow.
_MOST_PAIRS_OF_COUNTS = 6
# A series whose estimate is beyond the threshold gets this many times as many.
_PURSUIT = 5
# If each process falls into one of two speeds by chance, this is how often, at worst, the head
# gets the slow one and the base the fast one.
_CHANCE_OF_SKEWED_PAIR = 0.25
# How often, at worst, unchanged code gives a pair that is beyond each ratio in one direction.
_CHANCE_BEYOND = {25.0: 0.005, 1.5: _CHANCE_OF_SKEWED_PAIR}
# Two-sided, at each judging. `scripts/calibrate simulated` gives the rates that follow.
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
    # As stored, the lowest that a command has asked for. Each command judges by its own.
    threshold: float = TIME_THRESHOLD
    # For a count, the standard deviation of a pair, which is known beforehand.
    spread: float | None = None

    @property
    def estimate(self) -> Estimate:
        return estimates.best(self.log_ratios, self.spread)

    def at(self, threshold: float) -> "Pairs":
        return self if threshold == self.threshold else replace(self, threshold=threshold)

    def goes_on_from(self, other: "Pairs") -> bool:
        """Whether it is the other set with more pairs, or a lower threshold or error rate."""
        start = self.log_ratios[: len(other.log_ratios)]
        lowered = replace(
            other,
            threshold=min(self.threshold, other.threshold),
            error_rate=min(self.error_rate, other.error_rate),
        )
        return replace(self, log_ratios=start) == lowered and self != other


def classify(base: Outcome, head: Outcome, pairs: Pairs) -> Judgement:
    if lack := next((side for side in (base, head) if side.status == "unmeasured"), None):
        verdict, reason = Verdict.UNMEASURED, lack.reason
    elif base.status == head.status == "ok":
        return judge(pairs)
    elif base.status == "ok":
        verdict, reason = Verdict.BROKEN, head.reason
    elif head.status == "ok":
        verdict, reason = Verdict.FIXED, f"on the base: {base.reason}"
    elif head.status == "broken":
        verdict, reason = Verdict.FAILING, f"it did not run on the base either: {head.reason}"
    else:
        verdict, reason = Verdict.SKIPPED, head.reason
    return Judgement(verdict, reason=reason, threshold=pairs.threshold)


def judge(pairs: Pairs) -> Judgement:
    """It may be asked after every pair: the error rates hold whenever the asking stops."""
    return _judged(tuple(pairs.log_ratios), pairs.error_rate, pairs.threshold, pairs.spread)


@functools.lru_cache(maxsize=16384)
def _judged(
    log_ratios: tuple[float, ...], error_rate: float, threshold: float, spread: float | None
) -> Judgement:
    if not log_ratios:
        return Judgement(Verdict.INCONCLUSIVE, reason="it has no pairs", threshold=threshold)
    pairs = Pairs("", error_rate, False, list(log_ratios), threshold, spread)
    options = estimates.candidates(log_ratios, spread)
    found = _alarm(pairs, options) or _large_change(pairs) or _without_alarm(pairs, options)
    return replace(found, threshold=threshold)


def is_undecided(pairs: Pairs) -> bool:
    """Whether it is inconclusive, and may have more pairs."""
    if judge(pairs).verdict != Verdict.INCONCLUSIVE:
        return False
    most = MOST_PAIRS if pairs.spread is None else _MOST_PAIRS_OF_COUNTS
    return len(pairs.log_ratios) < most * (_PURSUIT if looks_like_change(pairs) else 1)


def is_in_doubt(pairs: Pairs) -> bool:
    """Whether it is undecided, and has no bound that is `ENOUGH` or looks like a change.

    Noise often looks like a speed-up, and that hides nothing, so it takes a bound below 1.
    """
    judged = judge(pairs)
    bound = judged.bound or math.inf
    is_suspect = looks_like_change(pairs) and ((judged.ratio or 1) > 1 or bound < 1)
    return is_undecided(pairs) and (bound > ENOUGH or is_suspect)


def looks_like_change(pairs: Pairs) -> bool:
    """Whether the estimate is beyond the threshold."""
    return bool(pairs.log_ratios) and abs(pairs.estimate.centre) >= math.log1p(pairs.threshold)


def weight(pairs: Pairs) -> tuple[bool, bool, int]:
    """Of several sets for the same two commits, the highest decides."""
    return judge(pairs).is_change, not is_undecided(pairs), len(pairs.log_ratios)


@functools.lru_cache(maxsize=4096)
def fewest_for_alarm(error_rate: float) -> int:
    """The rest of the error rate is for flukes that a trimmed mean falls for later."""
    allowed = error_rate * 2 / 3
    return next(n for n in range(FEWEST_PAIRS, 99) if _chance_of_fluke(n, 0) <= allowed)


def _alarm(pairs: Pairs, options: list[Estimate]) -> Judgement | None:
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
    return _judgement(_direction(estimate.centre), estimate, margin)


def _large_change(pairs: Pairs) -> Judgement | None:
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
            return Judgement(_direction(sign), math.exp(sign * size), (low, high), bound=high)
    return None


def _without_alarm(pairs: Pairs, options: list[Estimate]) -> Judgement:
    """Only an estimate that no fluke is likely to account for can bound the ratio."""
    count, rate = len(pairs.log_ratios), _UNCHANGED_ERROR_RATE
    trusted = [
        each
        for each in sorted(options, key=lambda each: each.margin(rate))
        if pairs.spread is not None or _chance_of_fluke(count, each.trimmed) <= _HIDING_ERROR_RATE
    ]
    for each in trusted:
        if abs(each.centre) + each.margin(rate) < math.log1p(pairs.threshold):
            return _judgement(Verdict.UNCHANGED, each, each.margin(rate))
    estimate = next(iter(trusted), pairs.estimate)
    found = _judgement(Verdict.INCONCLUSIVE, estimate, estimate.margin(rate))
    reason = f"not settled after {count} pair{'' if count == 1 else 's'}"
    return replace(found, reason=reason, bound=found.bound if trusted else None)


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


def _direction(log_ratio: float) -> Verdict:
    return Verdict.SLOWER if log_ratio > 0 else Verdict.FASTER


def _judgement(verdict: Verdict, estimate: Estimate, margin: float) -> Judgement:
    if margin > _WIDEST_MARGIN:
        return Judgement(verdict, math.exp(estimate.centre))
    low, high = math.exp(estimate.centre - margin), math.exp(estimate.centre + margin)
    return Judgement(verdict, math.exp(estimate.centre), (low, high), bound=high)
