"""The search on revisions: asking the measurer for pairs, and naming what they show."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pytensor_bench.measure import pairing, pymc_sides
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.measure.target import Target
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.plans import narrowing
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, Pairs, is_undecided, judge
from pytensor_bench.stats.rows import Row
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError, UnbuildableError
from pytensor_bench.system.units import change, count

_UNBUILDABLE = "it does not build: "
_SAME_ENDS = Row("unchanged", 1.0, (1.0, 1.0), "not timed: both ends run identical code")


class OutOfTimeError(BenchError):
    def __init__(self) -> None:
        super().__init__("The time is up. Run the same command again to go on from here.")


@dataclass(frozen=True)
class Bisection:
    series: Series
    # Of the two ends.
    whole: Row
    causes: list[Finding]
    # An end whose failure, or success, did not repeat.
    flaky: str | None = None


class Bisector:
    def __init__(
        self,
        measurer: Measurer,
        commits: list[str],
        threshold: float | None = None,
        seconds: float = math.inf,
    ) -> None:
        """`commits` starts with the good one."""
        self._measurer, self._history, self._threshold = measurer, measurer.history, threshold
        self._points = measurer.points(commits)
        self._last = len(self._points) - 1
        self._deadline = time.monotonic() + seconds
        self._targets: dict[int, Target | Outcome] = {}
        self._error_rate = REPORT_ERROR_RATE
        # A series is searched at the threshold of the pairs that showed its change.
        self._thresholds: dict[Series, float] = {}
        self._steps: list[tuple[int, int]] = []
        self.checkpoint = measurer.checkpoint(commits[0], commits[-1])

    def any_target(self) -> Target:
        """For listing the series."""
        newest = self._target(self._last)
        if not isinstance(newest, Outcome):
            return newest
        if not isinstance(oldest := self._target(0), Outcome):
            return oldest
        raise BenchError(f"Neither end of the range can be measured: {newest.reason}")

    def oldest(self) -> list[Target]:
        """The good end, if it builds."""
        return [] if isinstance(target := self._target(0), Outcome) else [target]

    def ends(self, chosen: Sequence[Series], budget: Budget) -> dict[Series, tuple[Row, Pairs]]:
        """Whether each series differs between the ends at all."""
        self._error_rate = REPORT_ERROR_RATE / len(chosen)
        console.note(f"Pairing the ends, {self._label(0)} and {self._label(self._last)}")
        asked = [
            self._comparison(series, 0, self._last, "judge", is_undecided) for series in chosen
        ]
        sides = self._sides(0, self._last)
        same = self._measurer.identical(*sides, [s for s in chosen if not s.skip]) if sides else []
        for each in asked:
            each.untimed = _SAME_ENDS if each.series in same else None
        self._measurer.settle(asked, budget, self.checkpoint.save, is_quiet=len(chosen) == 1)
        return {each.series: (each.row, each.pairs) for each in asked}

    def trace(self, series: Series, whole: Row, pairs: Pairs | None) -> Bisection:
        """`pairs` are the ends', if both run. A failure that does not repeat has no cause."""
        console.note(f"Searching {count(self._last, 'revision')} for {series.name}")
        if pairs is None or whole.verdict in ("broken", "fixed"):
            return self._turning_point(series, whole)
        self._thresholds[series] = pairs.threshold
        self.checkpoint.pairs(_key(series, 0, self._last, "judge"), pairs)
        measure, are_identical = partial(self._measure, series), partial(self._identical, series)
        finder = narrowing.Search(measure, self._steps, are_identical)
        if are_identical(0, self._last):
            console.note(
                f"warning: {series.name} changed, though its signatures are equal. That is a fault "
                "of pytensor-bench: please report it. Every step of this search is timed."
            )
            finder = narrowing.Search(measure, self._steps)
        causes = []
        for found in finder.changes(0, self._last, pairs):
            verdict = found.verdict
            share = math.log(verdict.ratio or 1) / math.log(whole.ratio or math.e)
            cause = self._finding(series, found.low, found.high, verdict.kind, found.kind)
            causes.append(
                replace(cause, ratio=verdict.ratio, interval=verdict.interval, share=share)
            )
            if found.kind == "step" and (found.low, found.high) not in self._steps:
                self._steps.append((found.low, found.high))
        return Bisection(series, whole if causes else self._withdrawn(series, whole), causes)

    def pair_again(
        self, series: Series, threshold: float, wants_more: Callable[[Pairs], bool]
    ) -> Pairs | None:
        """New pairs of the ends, which owe nothing to those that led here. None if one fails."""
        self._thresholds[series] = threshold
        return self._measure(series, 0, self._last, "confirm", wants_more)

    def sides_of(self, cause: Finding) -> tuple[Target, Target] | None:
        """The installs between which it was confirmed, if both build."""
        return self._sides(*self._positions(cause))

    def pairs_of(self, series: Series, cause: Finding) -> Pairs | None:
        """Those that confirmed it."""
        if cause.ratio is None:
            return None
        return self._comparison(series, *self._positions(cause), "confirm", is_undecided).pairs

    def _positions(self, cause: Finding) -> tuple[int, int]:
        commits = [point.commit for point in self._points]
        low = self._last - commits[::-1].index(cause.before)
        return (low - 1, low) if cause.before == cause.after else (low, commits.index(cause.after))

    def _identical(self, series: Series, low: int, high: int) -> bool:
        if not (self._measurer.signer and (sides := self._sides(low, high))):
            return False
        if time.monotonic() > self._deadline:
            raise OutOfTimeError
        if is_same := bool(self._measurer.identical(*sides, [series])):
            console.note(f"  {self._label(high)} over {self._label(low)}: identical code")
        return is_same

    def _withdrawn(self, series: Series, whole: Row) -> Row:
        """The ends as their second set of pairs has them."""
        again = self._comparison(series, 0, self._last, "confirm", is_undecided)
        row = again.row
        reason = f"withdrawn: the first pairs read {change(whole.ratio)}, and new ones did not"
        verdict = "unchanged" if row.verdict == "unchanged" else "inconclusive"
        return replace(row, verdict=verdict, reason=reason)

    def _measure(
        self, series: Series, low: int, high: int, aim: str, wants_more: Callable[[Pairs], bool]
    ) -> Pairs | None:
        comparison = self._comparison(series, low, high, aim, wants_more)
        budget = Budget(self._deadline - time.monotonic(), tries_all=False)
        self._measurer.settle([comparison], budget, self.checkpoint.save, is_quiet=True)
        if not comparison.runs_on_both:
            # One crash may be a flake, and stepping around it would blur the guilty commit.
            comparison = self._comparison(series, low, high, aim, wants_more)
            self._measurer.settle([comparison], budget, self.checkpoint.save, is_quiet=True)
        if comparison.is_open:
            raise OutOfTimeError
        if not comparison.runs_on_both:
            console.note(f"  Stepping around {self._label(high)}: {comparison.outcomes[1].reason}")
            return None
        verdict = judge(comparison.pairs)
        rest = f"about {math.ceil(math.log2(high - low))} steps left"
        console.note(
            f"  {self._label(high)} over {self._label(low)}: {change(verdict.ratio)}, "
            + (rest if aim == "narrow" else verdict.kind)
        )
        return comparison.pairs

    def _comparison(
        self, series: Series, low: int, high: int, aim: str, wants_more: Callable[[Pairs], bool]
    ) -> Comparison:
        threshold = self._thresholds.get(series, self._threshold)
        new = pairing.new_pairs(series, self._error_rate, self._differ(low, high), threshold)
        pairs = self.checkpoint.pairs(_key(series, low, high, aim), new)
        if sides := self._sides(low, high):
            return Comparison(series, *sides, pairs, wants_more)
        # A revision in between is only stepped around, but an end's outcome is the verdict.
        is_ends = (low, high) == (0, self._last)
        before, after = (
            self._outcome(series, at) if is_ends or not self._builds(at) else Outcome("ok")
            for at in (low, high)
        )
        stand_in = self.any_target()
        return Comparison(series, stand_in, stand_in, pairs, wants_more, (before, after))

    def _turning_point(self, series: Series, whole: Row) -> Bisection:
        outcomes: dict[int, Outcome] = {}

        def runs(position: int) -> bool:
            if time.monotonic() > self._deadline:
                raise OutOfTimeError
            outcomes[position] = self._outcome(series, position)
            console.note(f"  {self._label(position)}: {outcomes[position].status}")
            return outcomes[position].status == "ok"

        def state_at(position: int) -> str:
            if position not in outcomes:
                runs(position)
            return outcomes[position].status if self._builds(position) else "unbuildable"

        def mostly_runs(position: int) -> bool:
            """In two new tries of three. The last of them is what the search then goes by."""
            first = runs(position)
            return first if runs(position) == first else runs(position)

        def is_unmeasured(position: int) -> bool:
            return outcomes[position].status == "unmeasured"

        order = 1 if whole.verdict == "broken" else -1
        while True:
            for end, should_run in zip((0, self._last)[::order], (True, False), strict=True):
                is_odd = (state_at(end) == "ok") != should_run and mostly_runs(end) != should_run
                if is_odd or is_unmeasured(end):
                    why = (
                        "could not be measured" if is_unmeasured(end) else "fails only now and then"
                    )
                    console.note(f"{series.name} {why}, so no commit is named.")
                    return Bisection(series, whole, [], self._points[end].commit)
            low, high = narrowing.first_of_state(0, self._last, state_at)
            # A crash can depend on chance, so each side must do the same again.
            working, failing = (low, high)[::order]
            if runs(working) and not mostly_runs(failing) and not is_unmeasured(failing):
                cause = self._finding(series, low, high, whole.verdict, "step")
                return Bisection(series, whole, [replace(cause, reason=outcomes[failing].reason)])

    def _outcome(self, series: Series, position: int) -> Outcome:
        target = self._target(position)
        return target if isinstance(target, Outcome) else self._measurer.outcome(target, series)

    def _finding(self, series: Series, low: int, high: int, verdict: str, kind: str) -> Finding:
        before, after = self._points[low].commit, self._points[high].commit
        # Those before a merge of GOOD's line are not in the search, and are candidates too.
        pymc_differs = series.needs("pymc") and self._pymc_differs(series, low, high)
        is_step = kind == "step" and before != after and not pymc_differs
        candidates = self._history.commits(f"{before}..{after}") if is_step else []
        return Finding(
            "step" if is_step else "drift" if kind == "drift" and before != after else "era",
            verdict,
            before,
            after,
            candidates,
            across_eras=self._differ(low, high) or pymc_differs,
            series=series.name,
        )

    def _pymc_differs(self, series: Series, low: int, high: int) -> bool:
        if not (sides := self._sides(low, high)):
            return False
        # The pairs know if the model turned out not to run on the PyMC that both could share.
        pairs = self._comparison(series, low, high, "confirm", is_undecided).pairs
        has_retreated = pairs.across_eras and not self._differ(low, high)
        return has_retreated or pymc_sides.differ(series, *pymc_sides.for_pair(series, *sides))

    def _differ(self, low: int, high: int) -> bool:
        sides = self._sides(low, high)
        return sides is not None and sides[0].era != sides[1].era

    def _sides(self, low: int, high: int) -> tuple[Target, Target] | None:
        base, head = self._target(low), self._target(high)
        return None if isinstance(base, Outcome) or isinstance(head, Outcome) else (base, head)

    def _builds(self, position: int) -> bool:
        return not isinstance(self._target(position), Outcome)

    def _target(self, position: int) -> Target | Outcome:
        if position not in self._targets:
            point = self._points[position]
            try:
                self._targets[position] = self._measurer.target(point.commit, point.era)
            except UnbuildableError as error:
                self._targets[position] = Outcome("broken", f"{_UNBUILDABLE}{error}")
        return self._targets[position]

    def _label(self, position: int) -> str:
        point = self._points[position]
        is_twice = sum(other.commit == point.commit for other in self._points) > 1
        era = f" on {point.era.name}" if is_twice and point.era else ""
        return self._history.label(point.commit) + era


def _key(series: Series, low: int, high: int, aim: str) -> str:
    return f"{series.name} {series.unit} {low} {high} {aim}"
