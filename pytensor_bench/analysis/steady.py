"""Steady times: each point's level, from the chain of pairs that leads to it."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.stats.estimates import Estimate
from pytensor_bench.stats.pairs import ROW_ERROR_RATE

# The standard deviation that a lone pair is taken to have.
_LONE_PAIR = 0.03


@dataclass(slots=True, eq=False)
class Level:
    """Relative to `root`, the first point of an unbroken chain of pairs."""

    root: Point
    log: float = 0.0
    variance: float = 0.0
    link: Estimate | None = None
    # Where that link starts.
    start: "Level | None" = field(default=None, repr=False)

    @property
    def margin(self) -> float:
        """Half the 95% interval of the last link, as a log ratio."""
        return self.link.margin_as_best(ROW_ERROR_RATE) if self.link else 0.0


def level_of(point: Point, links: Iterable[tuple[Level, Estimate]]) -> Level:
    """By the link that leaves it the least variance. Each starts at an earlier point's level."""
    level = Level(point)
    for start, estimate in links:
        link = estimate if estimate.freedom != 0 else Estimate(estimate.centre, _LONE_PAIR, None)
        own = link.standard_error**2
        if level.root is point or start.variance + own < level.variance:
            log, variance = start.log + link.centre, start.variance + own
            level = Level(start.root, log, variance, link, start)
    return level


def times(levels: Mapping[Point, Level]) -> dict[Point, float]:
    """Pairs give only ratios. A chain is set at its time beside direct code, or at its raw ones."""
    chains = defaultdict(list)
    for point, level in levels.items():
        chains[level.root].append((point, math.exp(level.log)))
    values: dict[Point, float] = {}
    for chain in (chain for chain in chains.values() if len(chain) > 1):
        placed = [point.standing / factor for point, factor in chain if point.standing]
        raw = ((point.reading.value or 0) / factor for point, factor in chain)
        scale = placed[-1] if placed else statistics.median(raw)
        values.update((point, scale * factor) for point, factor in chain)
    return values
