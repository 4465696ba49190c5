"""What `pytensor-bench explain` says, in the terminal and in Markdown."""

import difflib
from collections.abc import Sequence
from typing import Any

from pytensor_bench.explaining.gathering import Evidence, Side
from pytensor_bench.explaining.leads import count_changes, differing_versions, leads
from pytensor_bench.explaining.profiles import Function
from pytensor_bench.reports.document import Block, Bullets, Code, Folded, Heading, Report, Table
from pytensor_bench.units import change, quantity

_MOST_ROWS = 12
_MOST_LINES_IN_A_TERMINAL = 40
NOTHING_FOUND = (
    "Nothing was found: the compiled graph, the rewrites, the generated code and the dependencies "
    "are the same, and no part of the profile stands out."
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
    found = leads(evidence)
    blocks: list[Block] = [Bullets(found) if found else NOTHING_FOUND]
    if evidence.row.verdict in ("unchanged", "inconclusive"):
        blocks.insert(0, "No change in time is confirmed, so none is laid at any function's door.")
    return [*blocks, *evidence.base.gaps, *evidence.head.gaps]


def details(evidence: Evidence, most_lines: int | None = None) -> list[Folded]:
    base, head = evidence.base, evidence.head
    labels = [base.label, head.label]
    rewrites = [
        [name, str(a), str(b)] for name, a, b in count_changes(base.rewrites, head.rewrites)
    ]
    sections: dict[str, list[Block]] = {
        "Where the time goes": _time_tables(evidence),
        "The compiled graph": _difference(base.graph, head.graph, labels, most_lines),
        "Rewrites that fire a different number of times": (
            [Table(["rewrite", *labels], rewrites[:most_lines], (1, 2))]
            if rewrites and base.graph and head.graph
            else []
        ),
        "The generated code": _difference(base.source, head.source, labels, most_lines),
    }
    return [Folded(name, blocks) for name, blocks in sections.items() if blocks]


def data_of(evidence: Evidence) -> dict[str, Any]:
    def side(each: Side) -> dict[str, Any]:
        profile = {name: vars(entry) for name, entry in each.profile.items()}
        return vars(each) | {"outcome": vars(each.outcome), "profile": profile}

    return {
        "benchmark": evidence.series.name,
        **vars(evidence.row),
        "leads": leads(evidence),
        "dependencies": differing_versions(evidence),
        "base": side(evidence.base),
        "head": side(evidence.head),
    }


def _time_tables(evidence: Evidence) -> list[Block]:
    base, head = evidence.base, evidence.head
    if not (base.seconds and head.seconds):
        return []

    def table(title: str, times: dict[str, tuple[float, float]], is_ranked: bool = True) -> Table:
        names = sorted(times, key=lambda name: -abs(times[name][1] - times[name][0]) * is_ranked)
        rows = [
            [name, *map(quantity, times[name]), _signed(times[name][1] - times[name][0])]
            for name in names[:_MOST_ROWS]
        ]
        return Table([title, base.label, head.label, "difference"], rows, (1, 2, 3))

    parts = {"the whole call": (base.seconds, head.seconds)}
    blocks: list[Block] = []
    if base.kernel_seconds and head.kernel_seconds:
        kernel = base.kernel_seconds, head.kernel_seconds
        parts |= {"wrapper": (base.seconds - kernel[0], head.seconds - kernel[1]), "kernel": kernel}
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
    return [table("part", parts, is_ranked=False), *blocks]


def _difference(
    before: Sequence[str], after: Sequence[str], labels: list[str], most_lines: int | None
) -> list[Block]:
    if not (before and after):
        return []
    lines = list(difflib.unified_diff(before, after, labels[0], labels[1], n=2, lineterm=""))
    if not lines:
        return ["It is the same on both sides."]
    lines = ["..." if line.startswith("@@") else line for line in lines]
    shown = lines[:most_lines]
    rest = [f"{len(lines) - len(shown)} more lines are in --markdown and --html."]
    return [Code("\n".join(shown), "diff"), *(rest if shown != lines else [])]


def _signed(seconds: float) -> str:
    return ("+" if seconds > 0 else "") + quantity(seconds)
