"""How often `compare`, and stock `asv continuous`, raise an alarm, with and without a cause."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from scripts.calibration import load
from scripts.calibration.laboratory import (
    SCAN,
    SHORT_C,
    SHORT_NUMBA,
    Laboratory,
    Stopwatch,
    selecting,
)

_REPORT = (
    SHORT_C,
    SHORT_NUMBA,
    "overhead.Exp.time_jax(True)",
    "overhead.Keywords.time_c",
    "overhead.SharedUpdate.time_c",
    "overhead.ManyArguments.time_numba",
    SCAN,
    "algorithms.Fibonacci.time_c(10)",
    "algorithms.Fibonacci.time_jax(1000)",
    "algorithms.ElementwiseScan.time_numba",
)
_COUNTED = (SHORT_C, SHORT_NUMBA, "overhead.Keywords.time_c")
_ALARMS = ("slower", "faster", "broken", "fixed")

# The case, the tool, what it found, and how long a report took.
Row = tuple[str, str, str, str]


def false_alarms(lab: Laboratory, trials: int, under_load: bool) -> Iterator[Row]:
    """The head is another install of the same code, which is harder than the same install."""
    head = lab.slowed({}, "Change a comment")
    case = "no change" + (", bursty load" if under_load else "")
    watch, alarms, verdicts = Stopwatch(case), 0, Counter[str]()
    with load.bursty(under_load):
        for _ in range(trials):
            watch.start()
            found = Counter(row["verdict"] for row in lab.compare(head, _REPORT).values())
            watch.stop(", ".join(f"{number} {verdict}" for verdict, number in found.items()))
            alarms += any(found[verdict] for verdict in _ALARMS)
            verdicts += found
    open_rows = f"{verdicts['inconclusive']} of {verdicts.total()} rows inconclusive"
    yield case, "compare", f"alarms in {alarms} of {trials} reports; {open_rows}", str(watch)


def detection(
    lab: Laboratory,
    trials: int,
    percentages: Sequence[float],
    by_counts: bool,
    with_asv: bool,
    threshold: str | None = None,
) -> Iterator[Row]:
    victims, report = (
        ((SHORT_C, SHORT_NUMBA), _COUNTED) if by_counts else ((SHORT_C, SCAN), _REPORT)
    )
    options = ["--metric", "instructions"] if by_counts else []
    doubling = lab.steps_for_doubling(victims, *options)
    options += ["--threshold", threshold] if threshold else []
    smallest = None
    for percent in sorted(percentages, reverse=True):
        steps = {name: max(1, round(doubling[name] * percent / 100)) for name in victims}
        head = lab.slowed(steps, f"Waste {percent}%")
        case = f"{percent:g}% more {'instructions' if by_counts else 'time'}"
        watch, reports = Stopwatch(case), []
        for _ in range(trials):
            watch.start()
            reports.append(lab.compare(head, report, *options))
            rows = [reports[-1][name] for name in victims]
            watch.stop(", ".join(f"{row['verdict']} {row['ratio']:.3f}" for row in rows))
        hits = {
            name: sum(each[name]["verdict"] == "slower" for each in reports) for name in victims
        }
        for name in victims:
            real = statistics.median(each[name]["ratio"] for each in reports) - 1
            found = f"slower in {hits[name]} of {trials}"
            yield f"{case}: {name}, read as {real:.1%}", "compare", found, str(watch)
        others = [each[name]["verdict"] for each in reports for name in report if name not in steps]
        found = f"alarms in {sum(each in _ALARMS for each in others)} of {len(others)} rows"
        yield f"{case}: the untouched rows", "compare", found, ""
        smallest = percent if min(hits.values()) >= 0.95 * trials else smallest
        if with_asv:
            yield from continuous(lab, head, victims, trials, case)
    found = f"{smallest:g}%" if smallest else "none of those tried"
    yield "the smallest slowdown found 19 times in 20", "compare", found, ""


def continuous(
    lab: Laboratory, head: str, names: Sequence[str], trials: int, case: str
) -> Iterator[Row]:
    """asv judges each series alone, so the rest of the report is left out."""
    watch, slower, faster = Stopwatch(f"{case}, asv"), Counter[str](), Counter[str]()
    for _ in range(trials):
        watch.start()
        arguments = ["continuous", "--factor", "1.03", *selecting(names), lab.base, head]
        lab.forget()
        output = lab.run("asv", *arguments).stdout
        if not re.search("CHANGED|PERFORMANCE|not settled|not ruled out", output):
            raise RuntimeError(f"asv continuous gave no verdict:\n{output}")
        marked = re.findall(r"^\| ([-+]) .*\| (\S+) +\|$", output, re.MULTILINE)
        slower.update(name for sign, name in marked if sign == "+")
        faster.update(name for sign, name in marked if sign == "-")
        watch.stop(" ".join(sign for sign, _ in marked) or "not changed")
    for name in names:
        found = f"slower in {slower[name]} of {trials}, faster in {faster[name]}"
        yield f"{case}: {name}", "asv continuous", found, str(watch)


def stock_false_alarms(lab: Laboratory, trials: int) -> Iterator[Row]:
    head = lab.slowed({}, "Change a comment again")
    yield from continuous(lab, head, (SHORT_C, SCAN), trials, "no change")
