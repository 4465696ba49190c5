"""Where in a range of revisions a series changed. It knows positions, and nothing of timing."""

import itertools
import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from pytensor_bench.model.verdict import Judgement
from pytensor_bench.stats.pairs import Pairs, is_undecided, judge

# Pairs between two positions, added while the rule wants more. None if the higher can't run.
_Aim = Literal["", "narrow", "confirm"]
Measure = Callable[[int, int, _Aim, Callable[[Pairs], bool]], Pairs | None]

_EFFORTS = (1, 3)
_LEAST_SPREAD = 0.01
# Beyond this, no noise in one pair puts a revision on the wrong side.
_PLAIN_TO_SEE = 0.25


@dataclass(frozen=True)
class Span:
    """Two positions and their verdict. The bisector makes a finding of it."""

    # A step lies between neighbours, or across revisions that can't run. A drift has no step.
    kind: Literal["step", "drift"]
    low: int
    high: int
    judgement: Judgement


class Search:
    def __init__(
        self,
        measure: Measure,
        hints: Iterable[tuple[int, int]] = (),
        are_identical: Callable[[int, int], bool] = lambda low, high: False,
    ) -> None:
        """`hints` are steps that other series have, and are tried first."""
        self._measure, self._are_identical = measure, are_identical
        self._hints = list(hints)
        self._holes: set[int] = set()

    def changes(self, low: int, high: int, whole: Pairs) -> list[Span]:
        """Oldest first. `whole` is from the two ends, and only new pairs confirm a finding."""
        total = judge(whole)
        if not total.is_change:
            return []
        step = self._step(low, high, whole)
        if step is None:
            again = self._confirmed(low, high)
            return (
                [Span("drift", low, high, again)]
                if again and again.verdict == total.verdict
                else []
            )
        rest = math.log((total.ratio or 1) / (step.judgement.ratio or 1))
        if abs(rest) < math.log1p(whole.threshold):
            return [step]
        return [*self._within(low, step.low), step, *self._within(step.high, high)]

    def _within(self, low: int, high: int) -> list[Span]:
        can_differ = low < high and not self._are_identical(low, high)
        pairs = self._measure(low, high, "", is_undecided) if can_differ else None
        return self.changes(low, high, pairs) if pairs else []

    def _step(self, low: int, high: int, whole: Pairs) -> Span | None:
        hinted = [ends for ends in self._hints if low <= ends[0] and ends[1] <= high]
        self._hints = [ends for ends in self._hints if ends not in hinted]
        # A wrong turn ends at a commit that its parent acquits, and the next try takes more pairs.
        narrowed = (self._narrow(low, high, whole, effort) for effort in _EFFORTS)
        for ends in filter(None, itertools.chain(hinted, narrowed)):
            if (judged := self._confirmed(*ends)) and self._is_tight(*ends):
                return Span("step", *ends, judged)
        return None

    def _confirmed(self, low: int, high: int) -> Judgement | None:
        if self._are_identical(low, high):
            return None
        pairs = self._measure(low, high, "confirm", is_undecided)
        return judge(pairs) if pairs and judge(pairs).is_change else None

    def _is_tight(self, low: int, high: int) -> bool:
        """What can't run for another series may be fine for this one."""
        return next_probe(low, high, self._holes) is None

    def _narrow(self, low: int, high: int, whole: Pairs, effort: int) -> tuple[int, int] | None:
        """Follow the half with more of the change, until it is one step or too small to count."""
        size = whole.estimate.centre
        spread = whole.spread
        if spread is None:
            spread = max(
                _LEAST_SPREAD, whole.estimate.standard_error * len(whole.log_ratios) ** 0.5
            )
        while (middle := next_probe(low, high, self._holes)) is not None:
            if self._are_identical(low, middle):
                low = middle
                continue
            if self._are_identical(middle, high):
                high = middle
                continue
            rule = _until_sided(size / 2, spread, effort, is_count=whole.spread is not None)
            pairs = self._measure(low, middle, "narrow", rule)
            if pairs is None or not pairs.log_ratios:
                self._holes.add(middle)
                continue
            share = statistics.median(pairs.log_ratios) / size
            low, high, share = (low, middle, share) if share >= 0.5 else (middle, high, 1 - share)
            # Near the whole, the difference is more likely noise, which would add up.
            size *= 1 if abs(size - size * share) < 2 * spread / effort else share
            if abs(size) < math.log1p(whole.threshold) / 2:
                return None
        return low, high


def first_of_state(low: int, high: int, state_at: Callable[[int], str]) -> tuple[int, int]:
    """The last position that is like `low`, and the first that is like `high`."""
    before, after = state_at(low), state_at(high)
    holes: set[int] = set()
    while (middle := next_probe(low, high, holes)) is not None:
        state = state_at(middle)
        if state == before:
            low = middle
        elif state == after:
            high = middle
        else:
            holes.add(middle)
    return low, high


def next_probe(low: int, high: int, holes: set[int]) -> int | None:
    """The middle of the longest stretch that is untried, since holes come in runs."""
    known = [low, *sorted(hole for hole in holes if low < hole < high), high]
    start, end = max(itertools.pairwise(known), key=lambda ends: ends[1] - ends[0])
    return (start + end) // 2 if end - start > 1 else None


def _until_sided(
    half: float, spread: float, effort: int, is_count: bool
) -> Callable[[Pairs], bool]:
    def wants_more(pairs: Pairs) -> bool:
        count = len(pairs.log_ratios)
        if count < effort:
            return True
        distance = abs(statistics.median(pairs.log_ratios) - half)
        if not is_count and count < 2 * effort and distance < _PLAIN_TO_SEE:
            return True
        seen = statistics.stdev(pairs.log_ratios) if count > 1 else 0.0
        return count < 6 * effort and distance < 2.5 * max(spread, seen) / math.sqrt(count)

    return wants_more
