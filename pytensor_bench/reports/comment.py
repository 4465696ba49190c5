"""A comparison for a contributor, who may never have seen this tool. The report is folded in."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pytensor_bench.model.coverage import Coverage, Gap
from pytensor_bench.reports import bounds, comparison
from pytensor_bench.reports.comparison import Data
from pytensor_bench.reports.document import Block, Code, Folded, Heading, Table
from pytensor_bench.system.units import change, count, quantity, times

_MOST_ROWS, _MOST_COMMANDS = 10, 3
_OF_MEMORY = {"slower": "larger", "faster": "smaller"}
_METHOD = (
    "Each ratio comes from running the benchmark in turns with and without this pull request, "
    "until chance was ruled out."
)
_Rows = Mapping[str, Sequence[Data]]


def blocks(data: Data, preparation: Sequence[str]) -> list[Block]:
    """`preparation` has the commands after which those in the report run in a clone."""
    data = {**data, "results": [{**row, "command": _command(row)} for row in data["results"]]}
    rows: dict[str, list[Data]] = defaultdict(list)
    for row in data["results"]:
        rows[row["verdict"]].append(row)
    worse = [*rows["broken"], *rows["slower"]]
    found: list[Block] = [Heading(_headline(rows, bool(data["open"])))]
    if data["open"]:
        # Without our advice, since a contributor has no options to give.
        gaps = {each["benchmark"]: Gap(each["why"]) for each in data["open"]}
        why = " ".join(Coverage(gaps, lack="the full report says why").sentences())
        found.append(f"Not all of it was measured. {why} Ask a maintainer to run it again.")
    elif promise := bounds.promise(data, bool(worse)):
        found.append(promise)
    if changed := [*worse, *rows["faster"], *rows["fixed"]]:
        found += [_METHOD] if any(row["ratio"] for row in changed) else []
        found.append(_table(changed[:_MOST_ROWS]))
        found += [f"{len(changed) - _MOST_ROWS} more are below."] if changed[_MOST_ROWS:] else []
    if worse:
        commands = [row["command"] for row in worse[:_MOST_COMMANDS]]
        found += [
            "To see it on your own machine, run this in a clone of PyTensor:",
            Code("\n".join([*preparation, *commands])),
        ]
    found += _doubts(data, rows)
    return [*found, Folded("The full report", comparison.report(data).markdown)]


def _headline(rows: _Rows, is_incomplete: bool) -> str:
    def part(word: str, how: str = "") -> list[str]:
        number = len(rows[word])
        verb = "is" if number == 1 else "are"
        if word in _OF_MEMORY and any(row["unit"] == "bytes" for row in rows[word]):
            word = f"{word} or {_OF_MEMORY[word]} in memory"
        return [f"{count(number, 'benchmark')} {verb} {word}{how}"] if number else []

    def by(ratios: Sequence[float]) -> str:
        return f", by {'up to ' * (len(ratios) > 1)}{times(max(ratios))}" if ratios else ""

    slower = part("slower", by([row["ratio"] for row in rows["slower"]]))
    faster = part("faster", by([1 / row["ratio"] for row in rows["faster"]]))
    if worse := [*part("broken"), *slower]:
        return f"Speed: {', and '.join(worse)}"
    if is_incomplete:
        return "Speed: not known, since the comparison is incomplete"
    if better := [*faster, *part("fixed")]:
        return f"Speed: no slowdown was found, and {', and '.join(better)}"
    timed = sum(bool(row["samples"]) for own in rows.values() for row in own)
    if timed or not rows["identical"]:
        return f"Speed: no slowdown was found in the {count(timed, 'benchmark')} timed"
    same = count(len(rows["identical"]), "benchmark")
    return f"Speed: nothing to time, since the code that runs is the same in {same}"


def _table(rows: Sequence[Data]) -> Table:
    def cells(row: Data) -> list[str]:
        values = (row[key] for key in ("base_value", "head_value"))
        before, after = ("" if each is None else quantity(each, row["unit"]) for each in values)
        how = change(row["ratio"], row["interval"]) if row["ratio"] else row["reason"] or ""
        return [row["benchmark"], before, after, f"{row['verdict']}: {how}"]

    return Table(["benchmark", "before", "after", "change"], list(map(cells, rows)), (1, 2))


def _command(row: Data) -> str:
    """Quoted anew, so that a forged report can't put another command beside it."""
    return shlex.join(["pytensor-bench", "compare", *shlex.split(row["command"])[2:]])


def _doubts(data: Data, rows: _Rows) -> list[Block]:
    """So that a quiet headline is not taken for more than it says."""
    untimed = {*data.get("not_executed", ()), *data.get("not_timed", ())}
    numbers = {
        "edited functions or files that no benchmark timed": len(untimed),
        "benchmarks whose bound is wider than the threshold": len(data["wider"]),
        "benchmarks that could not be measured": len(rows["unmeasured"]),
        "benchmarks that fail without this pull request too": len(rows["failing"]),
    }
    doubts = [f"{what} ({number:,})" for what, number in numbers.items() if number]
    return [f"Not covered: {'; '.join(doubts)}."] if doubts else []
