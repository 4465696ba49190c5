"""How far each backend is from the best direct implementation, and where it loses the time."""

import math
import statistics
from dataclasses import dataclass

from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats.estimates import median_log_ratio

# One process for each implementation can't tell a smaller gap from an effect of memory layout.
_SMALLEST_GAP = 1.2


@dataclass(frozen=True)
class Timing:
    series: Series
    outcome: Outcome
    # One for each round of the workload.
    samples: list[float]
    unwrapped_samples: list[float]


@dataclass(frozen=True)
class Row:
    series: Series
    outcome: Outcome
    seconds: float | None = None
    ratio: float | None = None
    unwrapped_seconds: float | None = None
    loses_to: str | None = None


@dataclass(frozen=True)
class Standing:
    workload: str
    # The fastest direct implementation, or without one the fastest backend.
    best: str | None
    # What PyTensor loses on its best backend for this workload.
    ratio: float | None
    rows: list[Row]


def rank(workloads: list[list[Timing]]) -> list[Standing]:
    """Worst first, and before that whatever is broken."""

    def badness(standing: Standing) -> tuple[bool, float]:
        return any(row.outcome.status == "broken" for row in standing.rows), standing.ratio or 0

    return sorted(map(_standing, workloads), key=badness, reverse=True)


def _standing(timings: list[Timing]) -> Standing:
    timed = [timing for timing in timings if timing.samples]
    rivals = [timing for timing in timed if timing.series.role == "direct"] or timed
    best = min(rivals, key=lambda timing: statistics.median(timing.samples), default=None)
    rows = [
        _row(timing, best) if best and timing.samples else Row(timing.series, timing.outcome)
        for timing in timings
    ]
    rows.sort(key=lambda row: (row.series.role == "direct", -(row.ratio or 0)))
    ratios = [row.ratio for row in rows if row.ratio and row.series.role != "direct"]
    return Standing(
        timings[0].series.workload,
        best.series.implementation if best else None,
        min(ratios, default=None),
        rows,
    )


def _row(timing: Timing, best: Timing) -> Row:
    """Times are the best's median times a ratio, so that all of a table tells one story."""
    best_seconds = statistics.median(best.samples)
    ratio = math.exp(median_log_ratio(timing.samples, best.samples) or 0)
    seconds, unwrapped, loses_to = ratio * best_seconds, None, None
    if timing.unwrapped_samples:
        share = median_log_ratio(timing.unwrapped_samples, timing.samples)
        unwrapped = seconds * math.exp(share or 0)
        if ratio >= _SMALLEST_GAP:
            loses_to = "wrapper" if seconds - unwrapped > unwrapped - best_seconds else "kernel"
    return Row(timing.series, timing.outcome, seconds, ratio, unwrapped, loses_to)
