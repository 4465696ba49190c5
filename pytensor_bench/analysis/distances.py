"""Numbers for each point of a series, from which any two of its points can be compared alone.

The links that give the steady times form a tree. Its spine is the path to its newest point, and
every other point hangs from the spine. The error between two points is that of the spine between
their places, and of the two ways down to it.
"""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.steady import Level
from pytensor_bench.analysis.timeline import Point
from pytensor_bench.model.verdict import OF_SPEED, Verdict


class Distance(NamedTuple):
    # Sums of the links' squared 95% margins: along the spine, and from there to the point.
    along: float
    aside: float
    # Of the steps behind it: the sums of the confirmed ones' log ratios and of their sizes, and
    # how many are in doubt.
    net: float
    gross: float
    doubts: int


def of(trend: Trend) -> dict[Point, Distance]:
    spine = _spine(trend)
    moves: dict[str, float] = defaultdict(float)
    for step in trend.steps:
        if step.ratio and step.verdict in OF_SPEED:
            moves[step.after] += math.log(step.ratio)
    doubts = Counter(step.after for step in trend.steps if step.verdict == Verdict.UNCONFIRMED)
    errors: dict[Level | None, tuple[float, float]] = {None: (0.0, 0.0)}
    found: dict[Point, Distance] = {}
    for point, level in trend.levels.items():
        (along, aside), own = errors[level.start], level.margin**2
        errors[level] = (along + own, 0.0) if level in spine else (along, aside + own)
        near = found[point.previous_ok] if point.previous_ok else Distance(0, 0, 0, 0, 0)
        found[point] = Distance(
            *errors[level],
            near.net + moves.get(point.commit, 0),
            near.gross + abs(moves.get(point.commit, 0)),
            near.doubts + doubts.get(point.commit, 0),
        )
    return found


def _spine(trend: Trend) -> set[Level]:
    found = set()
    level: Level | None
    for level in {each.root: each for each in trend.levels.values()}.values():
        while level:
            found.add(level)
            level = level.start
    return found
