"""What `pytensor-bench explain` says, in the terminal and in Markdown."""

import difflib
import math
from collections.abc import Sequence
from typing import Any

from pytensor_bench.explain import phases
from pytensor_bench.explain.differences import count_changes, differences, differing_versions
from pytensor_bench.explain.evidence import Evidence, Side
from pytensor_bench.explain.profiles import Function
from pytensor_bench.model.verdict import OF_SPEED, Verdict
from pytensor_bench.reports import affected
from pytensor_bench.reports.document import Block, Bullets, Code, Folded, Heading, Report, Table
from pytensor_bench.system.units import change, quantity

_MOST_ROWS = 12
_MOST_LINES_IN_A_TERMINAL = 40
# A smaller part of the change is not printed: it is within the error of a profile.
_SMALLEST_SHARE = 0.1
NOTHING_FOUND = (
    "Nothing was found in the compiled graph, the rewrites, the generated code, the functions "
    "that link and run it, the dependencies or the profile."
)


def report(evidence: Evidence) -> Report:
    opening = [Heading(title(evidence)), *findings(evidence)]
    return Report(
        [*opening, *details(evidence, _MOST_LINES_IN_A_TERMINAL)],
        [*opening, *details(evidence)],
        data_of(evidence),
    )


def title(evidence: Evidence) -> str:
    row = evidence.row
    return (
        f"{evidence.series.name}, {evidence.head.label} against {evidence.base.label}: "
        f"{row.verdict} {change(row.ratio, row.interval)}"
    ).strip()


def findings(evidence: Evidence) -> list[Block]:
    found = differences(evidence)
    is_whole = all(side.graph and not side.gaps for side in (evidence.base, evidence.head))
    nothing = NOTHING_FOUND if is_whole else "Nothing was found in what could be compared."
    blocks: list[Block] = [Bullets(found) if found else nothing]
    if evidence.row.verdict in (Verdict.UNCHANGED, Verdict.INCONCLUSIVE):
        blocks.insert(0, "No change in time is confirmed, so no function is blamed for one.")
    if evidence.differs:
        blocks.append(f"Its signatures differ in: {affected.summary(evidence.differs)}.")
    elif evidence.differs is not None:
        fault = " So the change shows a fault of pytensor-bench: please report it."
        blocks.append("Its signatures are identical." + fault * evidence.row.is_change)
    return [*blocks, *evidence.base.gaps, *evidence.head.gaps]


def details(evidence: Evidence, most_lines: int | None = None) -> list[Folded]:
    base, head = evidence.base, evidence.head
    labels = [base.label, head.label]
    rewrites = [
        [name, str(a), str(b)] for name, a, b in count_changes(base.rewrites, head.rewrites)
    ]
    sections: dict[str, list[Block]] = {
        "The phases and the rewrites": _phase_tables(evidence),
        "Where the time goes": _time_tables(evidence),
        "The compiled graph": _difference(base.graph, head.graph, labels, most_lines),
        "Rewrites that fire a different number of times": (
            [Table(["rewrite", *labels], rewrites[:most_lines], (1, 2))]
            if rewrites and base.graph and head.graph
            else []
        ),
        "PyTensor's functions that link or run it": _edits(evidence, most_lines),
        "The generated code": _difference(base.source, head.source, labels, most_lines),
        "All that differs in its signatures": (
            _listing(evidence.diff.splitlines(), most_lines) if evidence.diff else []
        ),
    }
    if head.implementation and base.source == head.source:
        # That its text is the same would be true, and would mislead.
        del sections["The generated code"]
    return [Folded(name, blocks) for name, blocks in sections.items() if blocks]


def data_of(evidence: Evidence) -> dict[str, Any]:
    def side(each: Side) -> dict[str, Any]:
        profile = {name: vars(entry) for name, entry in each.profile.items()}
        return vars(each) | {"outcome": vars(each.outcome), "profile": profile}

    return {
        "benchmark": evidence.series.name,
        **vars(evidence.row),
        "leads": differences(evidence),
        "dependencies": differing_versions(evidence),
        "differs": evidence.differs,
        "diff": evidence.diff,
        "base": side(evidence.base),
        "head": side(evidence.head),
    }


def _phase_tables(evidence: Evidence) -> list[Block]:
    def table(title: str, costs: phases.Costs, order: list[str]) -> Table:
        rows = [[n, *(quantity(each, evidence.series.unit) for each in costs[n])] for n in order]
        return Table([title, evidence.base.label, evidence.head.label], rows, (1, 2))

    if not (by_phase := phases.of_phases(evidence)):
        return []
    rewrites = {name: own for name, own in phases.of_rewrites(evidence).items() if any(own)}
    dearest = sorted(rewrites, key=lambda name: -max(rewrites[name]))[:_MOST_ROWS]
    return [
        table("phase", by_phase, list(by_phase)),
        *([table("rewrite, without those that it runs", rewrites, dearest)] if dearest else []),
        "These are from one process on each side. Linking makes the code, and on C compiles it. "
        "The other backends compile in the first call.",
    ]


def _time_tables(evidence: Evidence) -> list[Block]:
    base, head = evidence.base, evidence.head
    if not (base.seconds and head.seconds):
        return []

    is_change = evidence.row.verdict in OF_SPEED
    least = _SMALLEST_SHARE * abs(head.seconds - base.seconds) if is_change else math.inf
    headers = [base.label, head.label, "difference"]

    def table(title: str, times: dict[str, tuple[float, float]]) -> Table:
        """What has changed comes first, and then what takes longest."""
        order = {n: (abs(b - a) >= least and abs(b - a), a + b) for n, (a, b) in times.items()}
        rows = [
            [name, *map(quantity, times[name]), _signed(times[name][1] - times[name][0], least)]
            for name in sorted(times, key=order.__getitem__, reverse=True)[:_MOST_ROWS]
        ]
        return Table([title, *headers], rows, (1, 2, 3))

    whole = base.seconds, head.seconds
    parts = [["the whole call", *map(quantity, whole), _signed(whole[1] - whole[0], least)]]
    blocks: list[Block] = []
    if base.kernel_seconds and head.kernel_seconds:
        kernel = base.kernel_seconds, head.kernel_seconds
        wrapper = whole[0] - kernel[0], whole[1] - kernel[1]
        margins = base.split_margin, head.split_margin
        noise = max(least, math.hypot(*margins))
        parts += [
            ["wrapper", *map(_above, wrapper, margins), _signed(wrapper[1] - wrapper[0], noise)],
            ["kernel", *map(quantity, kernel), _signed(kernel[1] - kernel[0], noise)],
        ]
        ops = {
            name: (base.op_shares.get(name, 0) * kernel[0], head.op_shares.get(name, 0) * kernel[1])
            for name in sorted({*base.op_shares, *head.op_shares})
        }
        blocks.append(
            table("Op", ops)
            if ops
            else "The backend runs the graph as one function, so no Op has a time."
        )
    if base.profile and head.profile:
        none = Function("")
        own = {
            name: (base.profile.get(name, none).own, head.profile.get(name, none).own)
            for name in sorted({*base.profile, *head.profile})
        }
        blocks.append(table("function, without its callees", own))
        blocks.append(
            "cProfile's times are scaled to the unprofiled call. They overstate short functions."
        )
    note = "A difference that could be noise is left blank."
    return [Table(["part", *headers], parts, (1, 2, 3)), *blocks, note]


def _above(seconds: float, margin: float) -> str:
    """A wrapper's time is a difference of two calls, which may be far longer than it."""
    return quantity(seconds) if seconds > 2 * margin else "too small to tell"


def _edits(evidence: Evidence, most_lines: int | None) -> list[Block]:
    before, after = evidence.base.implementation, evidence.head.implementation
    lines = [
        line
        for name in after
        for line in (f"# {name}", *_diff(before[name], after[name], ["", ""])[2:])
    ]
    return _listing(lines, most_lines) if lines else []


def _difference(
    before: Sequence[str], after: Sequence[str], labels: list[str], most_lines: int | None
) -> list[Block]:
    if not (before and after):
        return []
    lines = _diff(before, after, labels)
    return _listing(lines, most_lines) if lines else ["It is the same on both sides."]


def _diff(before: Sequence[str], after: Sequence[str], labels: list[str]) -> list[str]:
    lines = difflib.unified_diff(before, after, labels[0], labels[1], n=2, lineterm="")
    return ["..." if line.startswith("@@") else line for line in lines]


def _listing(lines: list[str], most_lines: int | None) -> list[Block]:
    shown = lines[:most_lines]
    rest = [f"{len(lines) - len(shown)} more lines are in --markdown and --html."]
    return [Code("\n".join(shown), "diff"), *(rest if shown != lines else [])]


def _signed(seconds: float, least: float) -> str:
    return ("+" if seconds > 0 else "") + quantity(seconds) if abs(seconds) >= least else ""
