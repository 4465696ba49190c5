"""The same series on two revisions, in one fresh pair of processes after another."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytensor_bench.measure import backends, pymc_sides, rounds
from pytensor_bench.measure.parents import Parents
from pytensor_bench.measure.rounds import Side
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats import effort, unfinished
from pytensor_bench.stats.estimates import median_log_ratio
from pytensor_bench.stats.pairs import (
    COUNT_THRESHOLD,
    MOST_PAIRS,
    REPORT_ERROR_RATE,
    TIME_THRESHOLD,
    Pairs,
    is_undecided,
)
from pytensor_bench.stats.rows import NEW, SCREENED, Row, row_of
from pytensor_bench.system import console

_OK = Outcome("ok")
# The standard deviation of a pair of counts. JAX's threads add work that varies.
_COUNT_SPREAD, _COUNT_SPREAD_WITH_THREADS = 0.0015, 0.01
# With that spread, no affordable number of pairs shows a count to be within the usual threshold.
_COUNT_THRESHOLD_WITH_THREADS = 0.02
# The rest of a series' error rate is for the test of large changes, and for heavy tails.
_SHARE_OF_STUDENTS_TEST = 0.5
# Without a fixed budget, each comparison gets enough pairs to be called unchanged.
_ROUNDS_FOR_ALL = 5
# Whatever a comparison's own rule wants.
_MOST_ROUNDS = 5 * MOST_PAIRS


@dataclass(eq=False)
class Comparison:
    """One series on two revisions, with the pairs that it has so far."""

    series: Series
    base: Target
    head: Target
    pairs: Pairs
    wants_more: Callable[[Pairs], bool] = is_undecided
    # Of the base and of the head. Nothing more is measured once either is not ok.
    outcomes: tuple[Outcome, Outcome] = (_OK, _OK)
    # For each pair that this process has made: the base's samples, and the head's.
    samples: list[tuple[list[float], list[float]]] = field(default_factory=list)
    # What the last pair took.
    seconds: float = 0.0
    # What each pair has cost.
    core_seconds: list[float] = field(default_factory=list)
    # Its row, if it is not to be timed.
    untimed: Row | None = None
    # If so, it is paired only for as long as it looks like a change.
    is_screened: bool = False
    # The head's samples, if it alone runs.
    unpaired: list[float] = field(default_factory=list)
    # The base and the head as its processes get them, which may be with another PyMC.
    _placed: tuple[Target, Target] | None = field(default=None, init=False)

    @property
    def sides(self) -> tuple[Target, Target]:
        return self._placed or (self.base, self.head)

    def _place(self, sides: tuple[Target, Target]) -> None:
        self._placed = sides
        self.pairs.across_eras |= pymc_sides.differ(self.series, *sides)

    @property
    def runs_on_both(self) -> bool:
        return self.outcomes == (_OK, _OK)

    @property
    def row(self) -> Row:
        row = (self.runs_on_both and self.untimed) or row_of(*self.outcomes, self.pairs)
        if row.verdict == "fixed" and self.series.role == "test":
            return Row(NEW, reason=f"it can't run on the base: {self.outcomes[0].reason}")
        is_passed = row.verdict == "inconclusive" and self._passes_screen
        return Row(row.verdict, row.ratio, reason=SCREENED) if is_passed else row

    @property
    def _passes_screen(self) -> bool:
        has_pair = self.is_screened and bool(self.pairs.log_ratios)
        return has_pair and not unfinished.looks_like_change(self.pairs)

    @property
    def is_open(self) -> bool:
        without_ratio = len(self.samples) - len(self.pairs.log_ratios)
        is_tired = without_ratio >= MOST_PAIRS or len(self.samples) >= _MOST_ROUNDS
        is_timed = self.runs_on_both and not (self.untimed or self._passes_screen)
        return is_timed and not is_tired and self.wants_more(self.pairs)


@dataclass(frozen=True)
class Budget:
    seconds: float = math.inf
    # If so, filling cold caches is not counted, and the time limits only the series that look flat.
    is_elastic: bool = False
    # If so, each comparison gets one pair whatever the time, so that no failure goes unseen.
    tries_all: bool = True
    # No pair is started after this, whatever the rest says.
    most_seconds: float = math.inf


def new_pairs(
    series: Series, error_rate: float, across_eras: bool, threshold: float | None = None
) -> Pairs:
    spread, usual = 0.0 if series.unit == "nodes" else None, TIME_THRESHOLD
    if series.is_counted and series.library in backends.WITH_THREADS:
        spread, usual = _COUNT_SPREAD_WITH_THREADS, _COUNT_THRESHOLD_WITH_THREADS
    elif series.is_counted:
        spread, usual = _COUNT_SPREAD, COUNT_THRESHOLD
    error_rate *= _SHARE_OF_STUDENTS_TEST
    return Pairs(series.version, error_rate, across_eras, [], threshold or usual, spread)


def new_comparisons(
    chosen: Sequence[Series], base: Target, head: Target, across_eras: bool, threshold: float | None
) -> list[Comparison]:
    """One for each series. Those that are not skipped share a report's error rate."""
    error_rate = REPORT_ERROR_RATE / max(1, sum(not each.skip for each in chosen))
    return [
        Comparison(each, base, head, new_pairs(each, error_rate, across_eras, threshold))
        for each in chosen
    ]


def settle(
    comparisons: Sequence[Comparison],
    budget: Budget,
    after_each_round: Callable[[], None] = lambda: None,
    is_quiet: bool = False,
) -> dict[Target, dict[str, str]]:
    """Add pairs until no comparison is open or the time is up. Return what each side imported.

    A process keeps its memory layout for life, so a pair of them is one observation.
    """
    with Parents() as parents:
        return _settle(comparisons, budget, after_each_round, is_quiet, parents)


def _settle(
    comparisons: Sequence[Comparison],
    budget: Budget,
    after_each_round: Callable[[], None],
    is_quiet: bool,
    parents: Parents,
) -> dict[Target, dict[str, str]]:
    versions: dict[Target, dict[str, str]] = defaultdict(dict)
    deadline = time.monotonic() + budget.seconds
    limit = time.monotonic() + budget.most_seconds
    durations: list[float] = []
    startup = 0.0
    while waiting := [comparison for comparison in comparisons if comparison.is_open]:
        # Only the second round shows what a pair costs once the caches are full.
        is_free = len(durations) < (2 if budget.is_elastic else 1 if budget.tries_all else 0)
        left = deadline - time.monotonic()
        chosen = waiting if is_free else _affordable(waiting, left, startup)
        if budget.is_elastic:
            wanted = {*chosen, *_pursued(comparisons, waiting)}
            chosen = [comparison for comparison in waiting if comparison in wanted]
        if durations:
            chosen = _within_limit(chosen, limit - time.monotonic(), startup)
        if not chosen or time.monotonic() > limit:
            break
        title = f"Round {len(durations) + 1}"
        if not is_quiet:
            # Before that, the times of pairs have compiling in them.
            rest = _time_left(chosen, startup, budget, left) if durations[1:] else ""
            console.status(f"{title}: {len(chosen)} to pair{rest}")
        started = time.monotonic()
        try:
            end = limit if is_free or budget.is_elastic else deadline
            startup = _round(chosen, end, versions, parents, None if is_quiet else title)
        finally:
            after_each_round()
        durations.append(time.monotonic() - started)
        if budget.is_elastic and len(durations) == 2:
            deadline += max(0, durations[0] - durations[1])
    return versions


def _pursued(comparisons: Sequence[Comparison], waiting: list[Comparison]) -> list[Comparison]:
    """Those that go on when the time is up, since a report without them could not be trusted."""
    if unfinished.is_nothing_judged([comparison.pairs for comparison in comparisons]):
        return waiting
    return [
        comparison
        for comparison in waiting
        if (comparison.pairs.spread is None and len(comparison.samples) < _ROUNDS_FOR_ALL)
        or unfinished.looks_like_change(comparison.pairs)
        or unfinished.could_be_serious(comparison.pairs)
    ]


def _within_limit(
    chosen: list[Comparison], seconds_left: float, startup: float
) -> list[Comparison]:
    """Rounds of all could reach the limit before a change had the pairs for an alarm."""
    fitting = set(_affordable(chosen, seconds_left, startup))
    if suspects := [each for each in chosen if unfinished.looks_like_change(each.pairs)]:
        largest = max(suspects, key=lambda each: abs(each.pairs.estimate.centre))
        # A first pair may have filled cold caches, so it does not show what the next one costs.
        if len(largest.samples) == 1:
            fitting.add(largest)
    return [each for each in chosen if each in fitting]


def _affordable(waiting: list[Comparison], seconds_left: float, startup: float) -> list[Comparison]:
    return [waiting[i] for i in effort.next_round(_candidates(waiting), seconds_left, startup)]


def _time_left(chosen: list[Comparison], startup: float, budget: Budget, left: float) -> str:
    needed = effort.seconds_to_finish(_candidates(chosen), startup)
    # An elastic budget ends only the series that look flat.
    has_change = any(unfinished.looks_like_change(each.pairs) for each in chosen)
    if left > 0 and not (budget.is_elastic and has_change):
        needed = min(needed, left)
    return f", about {console.duration(needed)} left in all"


def _candidates(comparisons: list[Comparison]) -> list[effort.Candidate]:
    return [effort.Candidate(each.pairs, each.seconds, _sides(each)) for each in comparisons]


def _round(
    comparisons: list[Comparison],
    deadline: float,
    versions: dict[Target, dict[str, str]],
    parents: Parents,
    title: str | None,
) -> float:
    """Return what starting one process took."""
    by_series = defaultdict(list)
    for comparison in comparisons:
        if not comparison._placed:
            comparison._place(pymc_sides.for_pair(comparison.series, *comparison.sides))
        by_series[comparison.series].append(comparison)

    def keep(series: Series, paired: rounds.Paired) -> None:
        for comparison in by_series[series]:
            before, after = map(paired.participants.__getitem__, _sides(comparison))
            versions[comparison.base].update(before.pool.versions)
            versions[comparison.head].update(after.pool.versions)
            _record(comparison, before, after)
            comparison.seconds = paired.seconds / len(by_series[series])
            comparison.core_seconds.append(round(paired.core_seconds / len(by_series[series]), 3))

    wanted = {
        series: rounds.Wanted(
            list(map(_sides, own)), sum(each.seconds for each in own) or series.usual_seconds
        )
        for series, own in by_series.items()
    }
    return rounds.run(wanted, parents, deadline, keep, title)


def _sides(comparison: Comparison) -> tuple[Side, Side]:
    base, head = comparison.sides
    return (base, False), (head, head == base)


def _record(comparison: Comparison, before: Participant, after: Participant) -> None:
    own = comparison.base, comparison.head
    is_lent = [placed != target for placed, target in zip(comparison.sides, own, strict=True)]
    if before.outcome.status != after.outcome.status and is_lent[before.outcome == _OK]:
        # The model may use a part of the other side's PyMC that does not run here.
        comparison._place(own)
        comparison.samples.clear()
        comparison.pairs.log_ratios.clear()
        return
    comparison.outcomes = before.outcome, after.outcome
    if comparison.runs_on_both:
        comparison.samples.append((before.samples, after.samples))
        log_ratio = median_log_ratio(after.samples, before.samples)
        if log_ratio is not None:
            comparison.pairs.log_ratios.append(round(log_ratio, 5))
    else:
        comparison.unpaired = after.samples
