"""Pairing only what differs, a wave at a time, until all of it is judged or the time is up."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.measure import budgets, pairing, priorities
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import COMPILER, EDITED
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.stats.rows import IDENTICAL, NOT_TIMED
from pytensor_bench.stats.unfinished import looks_like_change, looks_serious
from pytensor_bench.system import console
from pytensor_bench.system.units import count

# Without a budget: no later wave is planned to end after the first, and none goes past the second.
_USUAL_SECONDS, _MOST_SECONDS = 4 * 60, 13 * 60
# With cold caches, the signatures alone can take all of that.
_LEAST_SECONDS_FOR_PAIRS = 8 * 60
# However long the witnesses have taken.
_LEAST_SECONDS_FOR_OTHERS = 2 * 60
# Its series share their processes, and are all left unsettled if the time runs out.
_LARGEST_WAVE, _SMALLEST_WAVE = 40, 4
# A pair of whole compiles can take a minute, so only a large change in them is pursued.
COMPILE_THRESHOLD = 0.1
# Each process builds and compiles a test anew, so its first pair takes some seconds.
_MOST_TESTS = 16
_Versions = dict[Target, dict[str, str]]
_Pair = Callable[[Sequence[Comparison], Budget], _Versions]


@dataclass(frozen=True)
class Plan:
    # For each thing that differs, the series that stand for it.
    witnesses: list[list[Series]]
    # Timed if there is time, in this order.
    others: list[Series]
    # Edited code of the compiler's that only series which were passed over would time.
    passed_over: frozenset[str] = frozenset()

    @property
    def first(self) -> list[Series]:
        return list(dict.fromkeys(series for group in self.witnesses for series in group))


def plan(
    chosen: Sequence[Series], affected: Affected, has_budget: bool, has_soft_limit: bool = False
) -> Plan:
    """Nearly every edit changes all life-cycle series, so the others of those need a budget."""
    differing = {s: affected.differences[s.name] for s in chosen if affected.differences[s.name]}
    # A pair of a model's cold compiles can take minutes, so it waits unless it was singled out.
    waits = not has_budget and any(s.needs("pymc") and s.caches == "usual" for s in chosen)
    quick = {
        series: own
        for series, own in differing.items()
        if not (waits and series.needs("pymc") and series.caches == "cold")
    }
    witnesses = priorities.witnesses(quick, affected.sizes, affected.broad)
    if has_soft_limit:
        # The suite has the sizes. Each further case of a test is one more compile on each side.
        witnesses = [
            [min(own, key=lambda s: affected.sizes[s.name])] if own[0].role == "test" else own
            for own in witnesses
        ]
    first = {series for group in witnesses for series in group}
    others = [s for s in differing if s not in first and (has_budget or not _is_broad(s, affected))]
    others = priorities.varied(others, first)
    others.sort(
        key=lambda s: (
            priorities.cost(s, s.name in affected.broad),
            priorities.remoteness(differing[s]),
        )
    )
    if not has_budget:
        tests = priorities.varied([each for each in others if each.role == "test"], first)
        room = max(0, _MOST_TESTS - sum(each.role == "test" for each in first))
        others = [*(each for each in others if each.role != "test"), *tests[:room]]
    compiling = {item for own in differing.values() for item in own.get(COMPILER, ())}
    held = {item for own in quick.values() for items in own.values() for item in items}
    return Plan(witnesses, others, affected.edits & (compiling - held))


def settle(
    comparisons: Sequence[Comparison],
    affected: Affected,
    planned: Plan,
    budget: float | None,
    spent: float,
    pair: _Pair = pairing.settle,
    clock: Callable[[], float] = time.monotonic,
    soft_limit: float | None = None,
) -> _Versions:
    """Return what each side imported. `spent` is how long the command has run."""
    by_series = {each.series: each for each in comparisons}
    for each in comparisons:
        each.untimed = NOT_TIMED if affected.differences[each.series.name] else IDENTICAL
    first, started = planned.first, clock()
    waiting, done = [*first, *planned.others], 0
    usual = budget or _USUAL_SECONDS
    most = budget or max(_MOST_SECONDS - spent, _LEAST_SECONDS_FOR_PAIRS)
    least = _LEAST_SECONDS_FOR_OTHERS
    if soft_limit:
        # Cold caches are no fault of a pull request's, so its witnesses keep their time.
        usual, least, most = soft_limit - spent, 0, _MOST_SECONDS
    is_crowded = not budget and len(waiting) * budgets.SECONDS_FOR_EACH > usual
    waiting = first if is_crowded else waiting
    versions: _Versions = defaultdict(dict)
    while waiting and (elapsed := clock() - started) < most:
        pace = max(budgets.SECONDS_FOR_EACH, elapsed / max(1, done))
        affordable = int((usual - elapsed) / pace)
        owed = [series for series in first if series in waiting]
        if not owed and affordable < min(_SMALLEST_WAVE, len(waiting)):
            break
        wave = _wave(waiting[: max(affordable, len(owed))], affected)
        waiting, done = [each for each in waiting if each not in wave], done + len(wave)
        console.note(f"Timing {count(len(wave), 'series')} that can differ")
        for series in wave:
            by_series[series].untimed = None
            is_edited = EDITED in affected.differences[series.name].get("workload", ())
            if not (budget or is_edited):
                _screen(by_series[series], affected)
        # What is still owed a first look keeps a share of the time.
        share = max(0.5, len(wave) / len({*wave, *owed}))
        own = replace(budgets.for_comparison(wave), most_seconds=(most - elapsed) * share)
        timed = [by_series[series] for series in wave]
        for target, imported in pair(timed, own).items():
            versions[target] |= imported
        if waiting:
            # The later waves may leave no time, and an alarm is worth more than their first pairs.
            large = [each for each in timed if looks_serious(each.pairs)]
            _pursue(large, (most - (clock() - started)) / 2, pair)
    _pursue(comparisons, most - (clock() - started), pair)
    if is_crowded and planned.others:
        elapsed = clock() - started
        # Half of what is left is kept for settling what the first pairs find.
        end = clock() + min(max(usual - elapsed, least), (most - elapsed) / 2)
        waiting = planned.others
        while waiting and (left := end - clock()) > budgets.SECONDS_FOR_EACH:
            wave = _wave(waiting, affected)
            waiting = [each for each in waiting if each not in wave]
            glanced = _glance([by_series[series] for series in wave], affected, left, pair)
            for target, imported in glanced.items():
                versions[target] |= imported
        _pursue(comparisons, most - (clock() - started), pair)
    return versions


def _wave(waiting: list[Series], affected: Affected) -> list[Series]:
    """Slow series would hold up the quick ones' rounds."""
    wave = waiting[:_LARGEST_WAVE]
    return [each for each in wave if _is_slow(each, affected) == _is_slow(wave[0], affected)]


def _glance(wave: list[Comparison], affected: Affected, seconds: float, pair: _Pair) -> _Versions:
    """One pair each reaches several times as many series as a verdict for each would."""
    console.note(f"Timing {count(len(wave), 'more series')} briefly")
    for each in wave:
        _screen(each, affected)
        each.untimed, each.is_screened = None, True
    versions = pair(wave, Budget(seconds, most_seconds=seconds))
    for each in wave:
        each.untimed = None if each.samples else NOT_TIMED
    return versions


def _pursue(comparisons: Sequence[Comparison], seconds: float, pair: _Pair) -> None:
    """A wave's share can end before its changes are settled, and the later waves need less."""
    suspects = [each for each in comparisons if each.is_open and looks_like_change(each.pairs)]
    if suspects and seconds > 0:
        pair(suspects, Budget(seconds, most_seconds=seconds))


def _screen(comparison: Comparison, affected: Affected) -> None:
    """Five pairs of each life-cycle series or test that an edit changes would take minutes."""
    series = comparison.series
    comparison.is_screened = series.role in ("lifecycle", "test")
    if series.caches != "usual" or series.name in affected.broad:
        comparison.pairs.threshold = max(comparison.pairs.threshold, COMPILE_THRESHOLD)


def _is_broad(series: Series, affected: Affected) -> bool:
    return series.role == "lifecycle" or series.name in affected.broad


def _is_slow(series: Series, affected: Affected) -> bool:
    return series.needs_large_package or series.caches != "usual" or series.name in affected.broad
