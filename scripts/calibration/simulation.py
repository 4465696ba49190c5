"""Whole reports of `compare` on made-up processes. The budget, the rounds and the rule are real."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any
from unittest import mock

from pytensor_bench.cli import compare
from pytensor_bench.cli.options import Options
from pytensor_bench.measure import pairing, rounds
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.reports import comparison
from pytensor_bench.stats.pairs import TIME_THRESHOLD
from pytensor_bench.system.units import quantity
from scripts.calibration.comparing import Row
from scripts.simulation.machine import PROCESSES

CALLS = (1e-6, 1e-2, 5.0)
# By the number of rows.
_REPORTS = {1: 1000, 5: 400, 40: 100, 400: 34}
_ROWS_OF_SLOWDOWNS = 800
# What a pair takes: compiling, and then checks, warming up and turns on each side.
_SECONDS_TO_COMPILE, _CALLS_OF_A_SIDE = 0.8, 6


@dataclass(frozen=True)
class Report:
    verdicts: list[str]
    exit_code: int
    pairs: list[int]


def report(
    rng: random.Random,
    process: Callable[[random.Random], float],
    call: float,
    ratios: Sequence[float],
    budget: float | None = None,
    most_seconds: float = math.inf,
    cold_seconds: float = 0.0,
) -> Report:
    """Each row's call takes `call` seconds on the base, and its ratio times that on the head.

    The first pair of all takes `cold_seconds` more.
    """
    clock: Any = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    chosen = [
        Series(str(row), "", None, "", "backend", "c", None, "seconds", "1", 1, None, False)
        for row in range(len(ratios))
    ]

    def take_turns(series: Series, sides: Any, lane: Any) -> dict[Any, Any]:
        times = call, call * ratios[int(series.name)]
        clock.now = clock.now or cold_seconds
        clock.now += _SECONDS_TO_COMPILE + _CALLS_OF_A_SIDE * sum(times)
        samples = ([seconds * math.exp(process(rng))] for seconds in times)
        made = (SimpleNamespace(outcome=Outcome("ok"), samples=s, pool=pool) for s in samples)
        return dict(zip(sides, made, strict=True))

    target: Any = "a revision"
    allowed = replace(Options(budget=budget).budget_for(chosen), most_seconds=most_seconds)
    comparisons = pairing.new_comparisons(chosen, target, target, False, None)
    pool, one_core = SimpleNamespace(versions={}), SimpleNamespace(for_timing=lambda: 1)
    made_up: Any = {"_take_turns": take_turns, "_parents_of": lambda series, pairs, _: pairs[0]}
    with (
        mock.patch.object(pairing, "time", clock),
        mock.patch.multiple(rounds, time=clock, cores=one_core, **made_up),
    ):
        pairing.settle(comparisons, allowed, is_quiet=True)
    verdicts = [each.row.verdict for each in comparisons]
    code = compare._exit_code(verdicts, comparison._why_not_done(comparisons))
    return Report(verdicts, code, [len(each.pairs.log_ratios) for each in comparisons])


def false_alarms(process: str, rows: int, call: float, reports: int) -> int:
    rng = random.Random(f"flat {process} {rows} {call}")
    made = (report(rng, PROCESSES[process], call, [1.0] * rows) for _ in range(reports))
    return sum(bool({"slower", "faster"} & set(each.verdicts)) for each in made)


def hidden(process: str, rows: int, call: float, reports: int) -> int:
    """The rows that are called unchanged, when every row is slower by twice the threshold."""
    rng, ratios = random.Random(f"hidden {process} {rows} {call}"), [1 + 2 * TIME_THRESHOLD] * rows
    made = (report(rng, PROCESSES[process], call, ratios) for _ in range(reports))
    return sum(each.verdicts.count("unchanged") for each in made)


def passed(process: str, rows: int, call: float, reports: int) -> int:
    """The reports that exit 0 with one row 2x to 200,000x slower, with or without a budget."""
    rng, codes = random.Random(f"passed {process} {rows} {call}"), []
    for trial in range(reports):
        ratios = [1.0] * rows
        ratios[rng.randrange(rows)] = (2, 3, 2, 200_000)[trial % 4]
        budget = (None, 20, 10.0 * rows)[trial % 3]
        codes.append(report(rng, PROCESSES[process], call, ratios, budget).exit_code)
    return codes.count(0)


def whole_grid() -> Iterator[Row]:
    calls = f"calls of {', '.join(map(quantity, CALLS))}"
    for process in PROCESSES:
        for rows, flat in _REPORTS.items():
            slowed, large = math.ceil(_ROWS_OF_SLOWDOWNS / rows), max(4, 120 // rows)
            counts = [
                sum(count(process, rows, call, reports) for call in CALLS)
                for count, reports in ((false_alarms, flat), (hidden, slowed), (passed, large))
            ]
            found = (
                f"alarms in {counts[0]} of {flat * len(CALLS)} reports; "
                f"{counts[1]} of {slowed * rows * len(CALLS)} slower rows unchanged; "
                f"{counts[2]} of {large * len(CALLS)} large slowdowns passed"
            )
            yield f"{process} processes, {rows} rows, {calls}", "compare", found, ""
