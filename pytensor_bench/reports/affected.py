"""What `pytensor-bench affected` says."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pytensor_bench.model.signature import UNKNOWN, WHOLE_GRAPH
from pytensor_bench.reports.document import Block, Bullets, Code, Folded, Heading, Report, Table
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.system.units import first_of

_MOST_NAMES = 30


def report(base: str, head: str, affected: Affected, diffs: Mapping[str, str]) -> Report:
    differing = {name: own for name, own in affected.differences.items() if own}
    same = len(affected.differences) - len(differing)
    blocks: list[Block] = [
        Heading(f"{head} against {base}: {len(differing)} series can differ, {same} identical"),
        Table(["benchmark", "differs in"], [(n, summary(own)) for n, own in differing.items()]),
        *blind_spots(vars(affected)),
    ]
    by_diff = defaultdict(list)
    for name, text in diffs.items():
        by_diff[text].append(name)
    blocks += [Folded(first_of(names), [Code(text, "diff")]) for text, names in by_diff.items()]
    results = [
        {"benchmark": name} | data_of(own) | ({"diff": diffs[name]} if name in diffs else {})
        for name, own in affected.differences.items()
    ]
    data = {"base": base, "head": head, "results": results} | unseen(affected)
    shown = [each for each in blocks if not isinstance(each, Table) or each.rows]
    return Report(shown, shown, data)


def summary(differences: Mapping[str, Sequence[str]]) -> str:
    """Such as `graph (Alloc); runtime (Function.__call__ and 2 more)`."""
    parts = []
    for aspect, items in differences.items():
        names = [each if aspect == UNKNOWN else _short(each) for each in items]
        names = [each for each in names if each != WHOLE_GRAPH]
        rest = f" and {len(names) - 1} more" if names[1:] else ""
        parts.append(f"{aspect} ({names[0]}{rest})" if names else aspect)
    return "; ".join(parts)


def blind_spots(data: Mapping[str, Any]) -> list[Block]:
    """So that a quiet report is not taken for a safe one."""
    blocks: list[Block] = []
    for key, warning in (
        (
            "not_executed",
            "No selected series runs this edited code, so nothing here vouches for it",
        ),
        ("not_timed", "This edited code runs only while compiling, and no series times it there"),
    ):
        if names := data.get(key):
            rest = [f"and {len(names) - _MOST_NAMES} more"] if names[_MOST_NAMES:] else []
            blocks += [f"{warning}:", Bullets([*names[:_MOST_NAMES], *rest])]
    return blocks


def data_of(differences: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    return {"identical": not differences, "differs": list(differences), "details": differences}


def unseen(affected: Affected) -> dict[str, list[str]]:
    return {"not_executed": affected.not_executed, "not_timed": affected.not_timed}


def _short(item: str) -> str:
    return item.rpartition("::")[2]
