"""What the stored results say of one series' stretches, and so what a sweep times next."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.line import Line
from pytensor_bench.model.series import Series
from pytensor_bench.stats.pairs import Pairs, is_undecided
from pytensor_bench.stats.unfinished import looks_like_change

Ends = tuple[Point, Point]


class Link(NamedTuple):
    """From the last commit of one stretch to the first of a later one."""

    series: Series
    base: str
    head: str


@dataclass(frozen=True)
class StoredLine:
    timeline: Timeline
    series: Series
    line: Line

    def with_results(self) -> set[int]:
        return {k for k, each in enumerate(self.line.stretches) if self._points.keys() & each}

    def unpaired(self) -> list[Link]:
        running = [position for position in sorted(self.line.timed) if not self._fails(position)]
        spans = [*self._spans(), *itertools.pairwise(running)]
        # Changes that are each too small to be seen add up between the ends.
        spans += [(running[0], running[-1])] if running[2:] else []
        return [
            link
            for link in dict.fromkeys(self._link(*span) for span in spans)
            if not self._points.keys() >= {link.base, link.head}
            or ((ends := self._ends(link)) and not self.timeline.pairs_between(*ends))
        ]

    def steps(self) -> list[Ends]:
        """From each stretch that is timed to the next, where both run."""
        return list(filter(None, (self._ends(self._link(*span)) for span in self._spans())))

    def middles(self) -> set[int]:
        """Within each step that has moved, the stretch that halves it."""
        moved = (span for span in self._spans() if self._size(self._link(*span)))
        return {(low + high) // 2 for low, high in moved if high - low > 1}

    def worst(self) -> float:
        return max((self._size(self._link(*span)) for span in self._spans()), default=0.0)

    def narrowest_suspects(self, trend: Trend) -> list[Ends]:
        """Pairs that reach over a confirmed change, or over another suspect, say nothing new."""
        places = self.timeline.ancestry.places
        commits = {commit for stretch in self.line.stretches for commit in stretch}
        spans = {
            (base, head): (places[base.commit], places[head.commit])
            for head in trend.anchors
            for base, pairs in self.timeline.pairs_into(head)
            if head.commit in commits and is_suspect(pairs)
            if base is head.previous_ok or trend.anchors.get(base) is trend.anchors[head]
        }
        return [
            ends
            for ends, (low, high) in spans.items()
            if not any(low <= a and b <= high and b - a < high - low for a, b in spans.values())
        ]

    @property
    def _points(self) -> dict[str, Point]:
        return self.timeline.points.get(self.series.name, {})

    def _spans(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise(sorted(self.line.timed)))

    def _link(self, low: int, high: int) -> Link:
        return Link(self.series, self.line.stretches[low][-1], self.line.stretches[high][0])

    def _ends(self, link: Link) -> Ends | None:
        base, head = self._points.get(link.base), self._points.get(link.head)
        return (base, head) if base and head and base.is_ok and head.is_ok else None

    def _size(self, link: Link) -> float:
        """Its log ratio if it looks like a change, infinity if one end fails, and otherwise 0."""
        if ends := self._ends(link):
            pairs = self.timeline.pairs_between(*ends)
            return pairs.estimate.centre if pairs and looks_like_change(pairs) else 0.0
        own = map(self._points.get, (link.base, link.head))
        return math.inf if {p.is_ok for p in own if p and p.is_telling} == {True, False} else 0.0

    def _fails(self, position: int) -> bool:
        own = map(self._points.get, self.line.stretches[position])
        return {point.is_ok for point in own if point} == {False}


def is_suspect(pairs: Pairs) -> bool:
    return looks_like_change(pairs) and is_undecided(pairs)
