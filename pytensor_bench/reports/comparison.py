"""What `pytensor-bench compare` says. The text is made from the JSON, and from nothing else."""

import math
import re
import shlex
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pytensor_bench.measure.target import Target
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.signature import EDITED
from pytensor_bench.model.verdict import BAD, Verdict, badness
from pytensor_bench.plans.compare import Row
from pytensor_bench.reports import affected, bounds, noise
from pytensor_bench.reports.document import Block, Code, Folded, Heading, Report, Table
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.stats.pairs import ENOUGH, REPORT_ERROR_RATE
from pytensor_bench.system import hardware, platforms
from pytensor_bench.system.units import change, count, listing, quantity, version_changes

_MOST_COMMANDS = 10
# Up to this many tests that were asked for are shown in one table, changed or not.
_MOST_TESTS_IN_FULL = 40
_DEFAULT_BACKEND = "default backend"
_NOT_RUNNING = Verdict.SKIPPED, Verdict.FAILING, Verdict.UNMEASURED

Data = Mapping[str, Any]


def data_of(
    base: Target,
    head: Target,
    rows: Sequence[Row],
    coverage: Coverage,
    command: Sequence[str],
    for_tests: Sequence[str] = (),
) -> dict[str, Any]:
    """`command` repeats the comparison, without its selection. A test needs `for_tests` too."""
    results = [
        _result(each, [*command, *(for_tests if each.series.role == "test" else ())])
        for each in rows
    ]
    # One model may have needed each side's own PyMC, while the others shared one. That one wins.
    seen = sorted((row.answer.last for row in rows), key=lambda each: each.across_eras)
    return {
        "base": _side(base, [each.base.versions for each in seen]),
        "head": _side(head, [each.head.versions for each in seen]),
        "same_stack": base.era == head.era,
        "error_rate": REPORT_ERROR_RATE,
        **bounds.data_of(coverage),
        "machine": vars(hardware.describe()),
        "lacking": platforms.lacking(),
        "results": sorted(results, key=lambda row: badness(row["verdict"], row["ratio"])),
    }


def of_signatures(data: Data, found: Affected) -> dict[str, Any]:
    """What differs in each series, and what the judged ones can't vouch for."""
    rows = [row | affected.data_of(found.differences[row["benchmark"]]) for row in data["results"]]
    return {"results": rows, "left_out": found.left_out, **affected.unseen(found)}


def report(data: Data) -> Report:
    counts = Counter(row["verdict"] for row in data["results"])
    rows = [row for row in data["results"] if not _is_untimed(row)]
    tests = [row for row in rows if _is_asked_for(row) and row["samples"]]
    in_full = tests if len(tests) <= _MOST_TESTS_IN_FULL else []
    quiet = [row for row in rows if _is_quiet(row) and row not in in_full]
    news = [row for row in rows if not _is_quiet(row) or row in in_full]
    totals = ", ".join(f"{counts[each]} {each}" for each in Verdict if counts[each])
    promise = bounds.promise(data, any(counts[each] for each in BAD))
    blocks: list[Block] = [
        Heading(
            f"{data['head']['label']} against {data['base']['label']}: {totals}. {promise}".strip()
        ),
        *([f"This comparison is incomplete. {data['not_done']}"] if data["not_done"] else []),
        *_dependencies(data),
        *([_table(news)] if news else []),
    ]
    if commands := [row["command"] for row in news if _is_worth_repeating(row)]:
        blocks += ["To repeat a row:", Code("\n".join(commands[:_MOST_COMMANDS]))]
    if counts[Verdict.INCONCLUSIVE]:
        blocks.append(
            "Inconclusive does not mean unchanged. For more pairs, give --threshold or --budget. "
            "--metric instructions needs few."
        )
    if quiet:
        blocks.append(Folded(f"{len(quiet)} with no sign of a change, or skipped", [_table(quiet)]))
    thresholds = " or ".join(f"{each:.1%}" for each in sorted({row["threshold"] for row in rows}))
    method = (
        f"A ratio is head over base, from paired processes. The threshold is {thresholds}, and "
        f"the chance of any false alarm among {count(len(rows), 'series')} is held below "
        f"{data['error_rate']:.0%}. Measured in {data['seconds']:.0f} s{_on_machine(data)}."
    )
    blocks += [*_untimed(data), method if rows else f"It took {data['seconds']:.0f} s."]
    blocks += noise.warning(data["lacking"] if rows else ())
    return Report(blocks, blocks, data)


def exactly(name: str) -> list[str]:
    """The option that selects one series. A dot stands for a quote, which a shell would mangle."""
    return ["-b", "^" + re.sub(r"[][()^$*+?{}|\\]", r"\\\g<0>", name).replace("'", ".") + "$"]


def _on_machine(data: Data) -> str:
    machine = data["machine"]
    return f" on {machine['cpu']}, {machine['num_cpu']} cores, {machine['os']} {machine['arch']}"


def _is_asked_for(row: Data) -> bool:
    """A test that was named, or under --affected one that the change adds or edits."""
    is_edited = "details" not in row or EDITED in row["details"].get("workload", ())
    return row.get("is_test", False) and is_edited


def _is_worth_repeating(row: Data) -> bool:
    return row["verdict"] not in _NOT_RUNNING and not _is_quiet(row)


def _is_untimed(row: Data) -> bool:
    return row.get("identical", False) and row["verdict"] in (Verdict.IDENTICAL, Verdict.SKIPPED)


def _untimed(data: Data) -> list[Block]:
    blocks: list[Block] = []
    if same := sum(row["verdict"] == Verdict.IDENTICAL for row in data["results"]):
        blocks.append(f"Identical: {count(same, 'series')} with the same code on both sides.")
    if left_out := data.get("left_out"):
        blocks.append(
            f"Not judged: {count(len(left_out), 'series')} of compiling, for which a panel of "
            "small graphs stands. To judge them, select them, as with -b lifecycle."
        )
    return [*blocks, *affected.blind_spots(data)]


def _is_quiet(row: Data) -> bool:
    """A skip that nobody declared is news, and so is a wide bound."""
    is_flat = row["ratio"] and abs(math.log(row["ratio"])) < math.log1p(row["threshold"])
    is_bounded = (row["bound"] or math.inf) <= ENOUGH
    return row["verdict"] == Verdict.UNCHANGED or row["declared_skip"] or (is_flat and is_bounded)


def _side(target: Target, imported: Sequence[dict[str, str]]) -> dict[str, Any]:
    return {
        "label": target.label,
        "version": str(target.install.revision.version),
        "era": target.era.name,
        "with": list(target.library_requirements),
        "versions": {name: version for each in imported for name, version in each.items()},
    }


def _result(row: Row, command: Sequence[str]) -> dict[str, Any]:
    answer, judged = row.answer, row.judgement
    paired = [each for each in answer.observations if each.base.samples and each.head.samples]
    base = _typical([each.base.samples for each in paired])
    alone = [answer.last.head.samples] * (judged.verdict == Verdict.NEW)
    return {
        "benchmark": row.series.name,
        **vars(judged),
        "statuses": [side.status for side in answer.outcomes],
        "declared_skip": all(side.status == "skipped" for side in answer.outcomes),
        "is_test": row.series.role == "test",
        "unit": row.series.unit,
        "base_value": base,
        # Not the head's own median, which would have other noise in it than the ratio.
        "head_value": (
            base * judged.ratio
            if base and judged.ratio
            else _typical(alone or [each.head.samples for each in paired])
        ),
        "command": shlex.join([*command, *exactly(row.series.name)]),
        "log_ratios": answer.pairs.log_ratios,
        "core_seconds": [each.core_seconds for each in paired],
        "samples": [{"base": each.base.samples, "head": each.head.samples} for each in paired],
    }


def _typical(samples: Sequence[list[float]]) -> float | None:
    return statistics.median(map(statistics.median, samples)) if samples else None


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
        "verdict": [row["verdict"] for row in rows],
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
