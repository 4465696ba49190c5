"""Student's t distribution, for which the host would otherwise need SciPy."""

import functools
import math


def central_probability(t: float, freedom: int) -> float:
    """The chance that |T| is below t. For whole degrees of freedom the series is finite."""
    angle = math.atan(t / math.sqrt(freedom))
    is_odd = freedom % 2
    term, total = math.cos(angle) if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= (power + 1) / (power + 2) * math.cos(angle) ** 2
    total *= math.sin(angle)
    return 2 / math.pi * (angle + total) if is_odd else total


@functools.lru_cache(maxsize=4096)
def critical_value(error_rate: float, freedom: int) -> float:
    """The t that |T| exceeds with this chance."""
    low, high = 0.0, 1e12
    for _ in range(100):
        middle = (low + high) / 2
        if 1 - central_probability(middle, freedom) > error_rate:
            low = middle
        else:
            high = middle
    return high
