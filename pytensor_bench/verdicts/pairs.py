"""Whether a series changed between two revisions, judged from pairs of fresh processes."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Literal

from pytensor_bench.verdicts import student

# The chance that a report on unchanged code confirms any change at all.
REPORT_ERROR_RATE = 0.05
SMALLEST_CHANGE = 1.05
FEWEST_PAIRS, MOST_PAIRS = 3, 10


@dataclass
class Pairs:
    version: str
    # This series' share of the report's error rate.
    error_rate: float
    # Whether the two sides ran on different dependencies.
    across_eras: bool
    # Head over base, one for each pair of processes.
    log_ratios: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    # Dismissed means that no change is claimed, not that none is there. Open needs more pairs.
    kind: Literal["slower", "faster", "dismissed", "inconclusive", "open"]
    ratio: float | None = None
    interval: tuple[float, float] | None = None


def judge(pairs: Pairs) -> Verdict:
    logs, smallest = pairs.log_ratios, math.log(SMALLEST_CHANGE)
    if not logs:
        return Verdict("open")
    # Stopping here can only miss a change, so it costs nothing of the error rate.
    if abs(statistics.median(logs)) < smallest:
        return Verdict("dismissed", math.exp(statistics.median(logs)))
    mean = statistics.fmean(logs)
    if len(logs) < FEWEST_PAIRS:
        return Verdict("open", math.exp(mean))
    # The question is asked again after each pair, so each asking gets a share of the error rate.
    share = pairs.error_rate / (MOST_PAIRS - FEWEST_PAIRS + 1)
    standard_error = statistics.stdev(logs) / math.sqrt(len(logs))
    margin = student.critical_value(share, len(logs) - 1) * standard_error
    ratio = math.exp(mean)
    if abs(mean) > margin:
        interval = math.exp(mean - margin), math.exp(mean + margin)
        return Verdict("slower" if mean > 0 else "faster", ratio, interval)
    return Verdict("open" if len(logs) < MOST_PAIRS else "inconclusive", ratio)


def median_log_ratio(samples: list[float], base_samples: list[float]) -> float:
    """Of samples that were taken in turns, so that the machine's mood cancels."""
    return statistics.median(
        math.log(sample / base) for sample, base in zip(samples, base_samples, strict=True)
    )
