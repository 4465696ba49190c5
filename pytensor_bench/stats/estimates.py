"""The centre of some log ratios, and how well it is known."""

import functools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from pytensor_bench.stats import student

# One value in five is set aside at each end.
_TRIMMED_EACH_END = 5


@dataclass(frozen=True)
class Estimate:
    centre: float
    standard_error: float
    # None where the spread is known beforehand.
    freedom: int | None
    # How many values at each end were left out.
    trimmed: int = 0

    def margin(self, error_rate: float) -> float:
        if self.freedom is None:
            return statistics.NormalDist().inv_cdf(1 - error_rate / 2) * self.standard_error
        if self.freedom < 1:
            return math.inf
        return student.critical_value(error_rate, self.freedom) * self.standard_error

    def margin_as_best(self, error_rate: float) -> float:
        """For what `best` has chosen. The narrower of two intervals misses more often."""
        count = (self.freedom or 0) + 1 + 2 * self.trimmed
        return self.margin(error_rate / (2 if count >= _TRIMMED_EACH_END else 1))


# A judgement and an estimate of the same pairs both start from these.
@functools.lru_cache(maxsize=1024)
def candidates(values: tuple[float, ...], known_spread: float | None = None) -> list[Estimate]:
    """The mean, which is best on clean values, and the trimmed mean, which survives outliers."""
    if known_spread is not None:
        mean = _trimmed(values, 0)
        error = max(known_spread / math.sqrt(len(values)), mean.standard_error)
        return [Estimate(mean.centre, error, None)]
    most = len(values) // _TRIMMED_EACH_END
    return [_trimmed(values, 0), _trimmed(values, most)] if most else [_trimmed(values, 0)]


def best(values: Sequence[float], known_spread: float | None = None) -> Estimate:
    return _best(tuple(values), known_spread)


# A job reads the same stored pairs again after each of its steps.
@functools.lru_cache(maxsize=16384)
def _best(values: tuple[float, ...], known_spread: float | None) -> Estimate:
    return min(candidates(values, known_spread), key=lambda each: each.margin(0.05))


def median_log_ratio(samples: Sequence[float], base_samples: Sequence[float]) -> float | None:
    """Of samples that were taken in turns, so that the machine's noise cancels.

    A cost, which is a difference, can come out at zero or below. One that has vanished counts as
    a twentieth of the other, and two that have say nothing of a ratio.
    """
    logs = [
        math.log(sample / base)
        for sample, base in zip(samples, base_samples, strict=True)
        if sample > 0 and base > 0
    ]
    if len(logs) == len(samples):
        return statistics.median(logs)
    after, before = statistics.median(samples), statistics.median(base_samples)
    floor = max(after, before) / 20
    return math.log(max(after, floor) / max(before, floor)) if floor > 0 else None


def _trimmed(values: Sequence[float], each_end: int) -> Estimate:
    """With Yuen's standard error, from the values that remain when the ends are pulled in."""
    kept = sorted(values)[each_end : len(values) - each_end]
    pulled_in = kept + [kept[0], kept[-1]] * each_end
    middle = sum(pulled_in) / len(pulled_in)
    squares = sum([(value - middle) ** 2 for value in pulled_in])
    count = len(kept)
    error = math.sqrt(squares / (count * (count - 1))) if count > 1 else 0.0
    return Estimate(sum(kept) / count, error, count - 1, each_end)
