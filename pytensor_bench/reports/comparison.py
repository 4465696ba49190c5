"""What `pytensor-bench compare` says. The text is made from the JSON, and from nothing else."""

import re
import shlex
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pytensor_bench.measure import pymc_sides
from pytensor_bench.measure.pairing import Comparison
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.waves import Plan
from pytensor_bench.model.signature import EDITED
from pytensor_bench.reports import affected as _affected
from pytensor_bench.reports import noise
from pytensor_bench.reports.document import Block, Code, Folded, Heading, Report, Table
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.stats import unfinished
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE
from pytensor_bench.stats.rows import IDENTICAL, NEW, NOT_TIMED, SCREENED, WORST_FIRST, Row, badness
from pytensor_bench.system import hardware, platforms
from pytensor_bench.system.units import change, count, first_of, listing, quantity, version_changes

_MOST_COMMANDS = 10
# Up to this many tests that were asked for are shown in one table, changed or not.
_MOST_TESTS_IN_FULL = 40
_DEFAULT_BACKEND = "default backend"
_LEFT = "The series that were not timed"
_BY_REASON = {SCREENED: "timed briefly", NOT_TIMED.reason: "not timed"}
_WORDS = (
    *(*WORST_FIRST[:2], "failing", "not measured", *WORST_FIRST[2:-2], NEW),
    *WORST_FIRST[-2:],
    *(*_BY_REASON.values(), "identical"),
)
Data = Mapping[str, Any]


def data_of(
    questions: Sequence[Comparison],
    versions: Mapping[Target, dict[str, str]],
    command: Sequence[str],
    seconds: float,
    for_tests: Sequence[str] = (),
) -> Data:
    """`command` repeats the comparison, without its selection. A test needs `for_tests` too."""
    first = questions[0]
    results = [
        _result(each, [*command, *(for_tests if each.series.role == "test" else ())])
        for each in questions
    ]
    base, head = _side(first.base, versions), _side(first.head, versions)
    # One model may have needed each side's own PyMC, while the others shared one.
    for each in questions:
        own = pymc_sides.versions(each.series, *each.sides) if each._placed else None
        if own and own[0] != own[1]:
            base["versions"]["pymc"], head["versions"]["pymc"] = own
    return {
        "base": base,
        "head": head,
        "same_stack": first.base.era == first.head.era,
        "error_rate": REPORT_ERROR_RATE,
        "not_done": _why_not_done(questions),
        "seconds": round(seconds, 1),
        "machine": vars(hardware.describe()),
        "lacking": platforms.lacking(),
        "results": sorted(results, key=lambda row: badness(row["verdict"], row["ratio"])),
    }


def with_affected(data: Data, affected: Affected, planned: Plan) -> dict[str, Any]:
    """With what differs in each series, and what the timed ones can't vouch for."""
    rows = [
        row | _affected.data_of(affected.differences[row["benchmark"]]) for row in data["results"]
    ]
    timed = {row["benchmark"] for row in rows if row["samples"] or row["verdict"] != "inconclusive"}
    unseen = [own[0].name for own in planned.witnesses if timed.isdisjoint(s.name for s in own)]
    complaint = (
        f"The time ran out before {first_of(unseen)}, so some of what differs was timed in no "
        "series. Give a larger --budget."
    )
    not_done = complaint if unseen else data["not_done"]
    blind = _affected.unseen(affected)
    blind["not_timed"] = sorted(planned.passed_over.union(blind["not_timed"]))
    return {**data, "results": rows, "not_done": not_done, **blind}


def report(data: Data) -> Report:
    counts = Counter(map(_word, data["results"]))
    rows = [row for row in data["results"] if not _is_untimed(row)]
    tests = [row for row in rows if _is_asked_for(row) and row["samples"]]
    in_full = tests if len(tests) <= _MOST_TESTS_IN_FULL else []
    quiet = [row for row in rows if _is_quiet(row) and row not in in_full]
    news = [row for row in rows if not _is_quiet(row) or row in in_full]
    totals = ", ".join(f"{counts[word]} {word}" for word in _WORDS if counts[word])
    blocks: list[Block] = [
        Heading(f"{data['head']['label']} against {data['base']['label']}: {totals}"),
        *([f"This comparison is incomplete. {data['not_done']}"] if data.get("not_done") else []),
        *_dependencies(data),
        *([_table(news)] if news else []),
    ]
    if commands := [row["command"] for row in news if _is_worth_repeating(row)]:
        blocks += ["To repeat a row:", Code("\n".join(commands[:_MOST_COMMANDS]))]
    if counts["inconclusive"]:
        blocks.append(
            "Inconclusive does not mean unchanged. Repeat the row alone, raise --budget, "
            "or use --metric instructions."
        )
    if quiet:
        briefly = ", timed briefly" if counts[_BY_REASON[SCREENED]] else ""
        blocks.append(Folded(f"{len(quiet)} unchanged{briefly} or skipped", [_table(quiet)]))
    thresholds = " or ".join(f"{each:.1%}" for each in sorted({row["threshold"] for row in rows}))
    method = (
        f"A ratio is head over base, from paired processes. The threshold is {thresholds}, and "
        f"the chance of any false alarm among {count(len(rows), 'series')} is held below "
        f"{data['error_rate']:.0%}. Measured in {data['seconds']:.0f} s{_on_machine(data)}."
    )
    blocks += [*_untimed(data), method if rows else f"It took {data['seconds']:.0f} s."]
    blocks += noise.warning(data.get("lacking", ()) if rows else ())
    # A terminal can't fold, and the JSON has them too.
    shown = [each for each in blocks if getattr(each, "summary", "") != _LEFT]
    return Report(shown, blocks, data)


def exactly(name: str) -> list[str]:
    """The option that selects one series. A dot stands for a quote, which a shell would mangle."""
    return ["-b", "^" + re.sub(r"[][()^$*+?{}|\\]", r"\\\g<0>", name).replace("'", ".") + "$"]


def _on_machine(data: Data) -> str:
    if not (machine := data.get("machine")):
        return ""
    return f" on {machine['cpu']}, {machine['num_cpu']} cores, {machine['os']} {machine['arch']}"


def _is_asked_for(row: Data) -> bool:
    """A test that was named, or under --affected one that the change adds or edits."""
    is_edited = "details" not in row or EDITED in row["details"].get("workload", ())
    return row.get("is_test", False) and is_edited


def _is_worth_repeating(row: Data) -> bool:
    return row["verdict"] != "skipped" and not _is_quiet(row)


def _why_not_done(comparisons: Sequence[Comparison]) -> str | None:
    rows = {
        # It has had all the pairs that it was meant to get.
        each.series.name: (
            Row("unchanged") if each.row.reason == SCREENED else each.row,
            each.pairs,
        )
        for each in comparisons
        if each.row != NOT_TIMED
    }
    return unfinished.why_not_done(rows)


def _is_untimed(row: Data) -> bool:
    """Under --affected: it is identical, or skipped on both sides, or was left out."""
    is_same = row.get("identical", False) and _word(row) != "failing"
    return is_same or row["reason"] == NOT_TIMED.reason


def _untimed(data: Data) -> list[Block]:
    blocks: list[Block] = []
    if same := sum(row["verdict"] == IDENTICAL.verdict for row in data["results"]):
        blocks.append(f"Identical: {count(same, 'series')} with the same code on both sides.")
    if left := [row for row in data["results"] if row["reason"] == NOT_TIMED.reason]:
        table = [(row["benchmark"], ", ".join(row["differs"])) for row in left]
        blocks += [
            f"Not timed, though the code differs: {first_of([name for name, _ in table])}. The "
            "simplest series with each difference came first. To time more, give --budget.",
            Folded(_LEFT, [Table(["benchmark", "differs in"], table)]),
        ]
    return [*blocks, *_affected.blind_spots(data)]


def _word(row: Data) -> str:
    """`skipped` is kept for what a workload declares. An older report has no `statuses`."""
    statuses = row.get("statuses", ()) if row["verdict"] == "skipped" else ()
    if row["reason"] in _BY_REASON:
        return _BY_REASON[row["reason"]]
    if "unmeasured" in statuses:
        return "not measured"
    return "failing" if "broken" in statuses else row["verdict"]


def _is_quiet(row: Data) -> bool:
    """A skip that nobody declared is news."""
    return row["verdict"] == "unchanged" or row["declared_skip"] or row["reason"] == SCREENED


def _side(target: Target, versions: Mapping[Target, dict[str, str]]) -> dict[str, Any]:
    return {
        "label": target.label,
        "version": str(target.install.revision.version),
        "era": target.era.name,
        "with": list(target.library_requirements),
        "versions": dict(versions.get(target, {})),
    }


def _result(comparison: Comparison, command: Sequence[str]) -> dict[str, Any]:
    row = comparison.row

    def typical(side: int) -> float | None:
        medians = [statistics.median(pair[side]) for pair in comparison.samples]
        if side and row.verdict == NEW:
            medians = comparison.unpaired
        return statistics.median(medians) if medians else None

    base = typical(0)
    return {
        "benchmark": comparison.series.name,
        **vars(row),
        "statuses": [side.status for side in comparison.outcomes],
        "declared_skip": all(side.status == "skipped" for side in comparison.outcomes),
        "is_test": comparison.series.role == "test",
        "unit": comparison.series.unit,
        "threshold": comparison.pairs.threshold,
        "base_value": base,
        # Not the head's own median, which would have other noise in it than the ratio.
        "head_value": base * row.ratio if base and row.ratio else typical(1),
        "command": shlex.join([*command, *exactly(comparison.series.name)]),
        "log_ratios": comparison.pairs.log_ratios,
        "core_seconds": comparison.core_seconds,
        "samples": [{"base": before, "head": after} for before, after in comparison.samples],
    }


def _dependencies(data: Data) -> list[Block]:
    base, head = data["base"], data["head"]
    differing = version_changes(base["versions"], head["versions"])
    blocks: list[Block] = []
    if differing.pop(_DEFAULT_BACKEND, None):
        blocks.append(
            f"The default backend is {base['versions'][_DEFAULT_BACKEND]} on the base and "
            f"{head['versions'][_DEFAULT_BACKEND]} on the head. A test that names no mode compares "
            "the two backends."
        )
    pymc = [side["versions"].get("pymc") for side in (base, head)]
    if all(pymc) and pymc[0] == pymc[1]:
        blocks.append(f"Both sides ran PyMC {pymc[0]}.")
    elif all(pymc):
        is_asked = any(text.startswith("pymc==") for text in (*base["with"], *head["with"]))
        blocks.append(
            ("" if is_asked else "No one PyMC runs on both sides. ")
            + f"The base ran PyMC {pymc[0]} and the head PyMC {pymc[1]}. A change in a model may "
            "come from that, so it is blamed on no commit of PyTensor's."
        )
    if not data["same_stack"]:
        blocks.append(
            "No one era runs both sides, so code and dependencies changed together. "
            "A change below may come from either."
        )
    for name, side in (("base", base), ("head", head)):
        if side["with"]:
            blocks.append(f"The {name} ran with {', '.join(side['with'])}.")
    return (
        [*blocks, f"Imported versions that differ: {listing(differing)}."] if differing else blocks
    )


def _table(rows: Sequence[Data]) -> Table:
    def value(row: Data, key: str) -> str:
        return "" if row[key] is None else quantity(row[key], row["unit"])

    columns = {
        "verdict": [_word(row) for row in rows],
        "benchmark": [row["benchmark"] for row in rows],
        "ratio (interval)": [change(row["ratio"], row["interval"]) for row in rows],
        "base": [value(row, "base_value") for row in rows],
        "head": [value(row, "head_value") for row in rows],
        "differs in": [", ".join(row.get("differs", ())) for row in rows],
        "note": [row["reason"] or "" for row in rows],
    }
    headers = [name for name, cells in columns.items() if any(cells)]
    numeric = [i for i, name in enumerate(headers) if name in ("base", "head")]
    return Table(headers, list(zip(*(columns[name] for name in headers), strict=True)), numeric)
