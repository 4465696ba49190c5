"""What `pytensor-bench run` says at the end."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from pytensor_bench.changes import Change
from pytensor_bench.records import Record
from pytensor_bench.reports import outcomes
from pytensor_bench.reports.document import Block, Report, Table
from pytensor_bench.units import count, quantity, times


def size(change: Change) -> str:
    verdict, raw = change.verdict, change.step.raw_ratio
    if verdict and verdict.ratio and verdict.interval:
        low, high = verdict.interval
        return f"{times(verdict.ratio)} ({low:.2f} to {high:.2f})"
    if verdict and verdict.ratio:
        return f"about {times(verdict.ratio)}"
    return f"raw {times(raw)}" if raw else ""


def report(
    records: Sequence[Record],
    units: dict[str, str],
    changes: Sequence[Change],
    label: Callable[[str], str],
) -> Report:
    """`units` has an entry for each series that was selected."""
    blocks: list[Block] = []
    for record in records:
        failures = {
            name: reading.outcome
            for name, reading in record.readings.items()
            if name in units and reading.outcome.status in ("broken", "unmeasured")
        }
        if failures:
            blocks += [f"No number on {label(record.commit)}:", *outcomes.tables(failures)]
    blocks += _changes(changes, label)
    if len(records) == 1:
        blocks.append(_raw_values(records[0], units, label))
    data = {
        "revisions": [_revision_data(record, units, label) for record in records],
        "changes": [_change_data(change) for change in changes],
    }
    return Report(blocks, blocks, data)


def _changes(changes: Sequence[Change], label: Callable[[str], str]) -> list[Block]:
    def table(chosen: list[Change]) -> Table:
        rows = [
            [c.kind, c.step.series, label(c.step.base.commit), label(c.step.head.commit), size(c)]
            for c in chosen
        ]
        return Table(["change", "benchmark", "from", "to", "ratio (interval)"], rows)

    certain = [change for change in changes if change.kind != "unconfirmed"]
    blocks: list[Block] = []
    if of_code := [change for change in certain if not change.across_eras]:
        blocks += ["Changes in PyTensor. Ratios are from paired processes:", table(of_code)]
    if of_both := [change for change in certain if change.across_eras]:
        blocks += ["Changes in PyTensor, its dependencies, or both:", table(of_both)]
    if not certain:
        blocks.append("No change is confirmed.")
    if open_ones := len(changes) - len(certain):
        blocks.append(
            f"{count(open_ones, 'more difference')} may be noise: pairing has not settled "
            "them. The site lists them as unconfirmed."
        )
    return blocks


def _raw_values(record: Record, units: dict[str, str], label: Callable[[str], str]) -> Table:
    rows = [
        [name, quantity(each.value, units[name]) if each.value else each.outcome.status]
        for name, each in sorted(record.readings.items())
        if name in units
    ]
    return Table(["benchmark", label(record.commit)], rows, (1,))


def _revision_data(
    record: Record, selected: Collection[str], label: Callable[[str], str]
) -> dict[str, Any]:
    results = [
        {"benchmark": name, "value": each.value, **vars(each.outcome)}
        for name, each in record.readings.items()
        if name in selected
    ]
    return {
        "commit": record.commit,
        "label": label(record.commit),
        "era": record.notes.era,
        "versions": record.notes.versions,
        "results": results,
    }


def _change_data(change: Change) -> dict[str, Any]:
    return {
        "benchmark": change.step.series,
        "base": change.step.base.commit,
        "head": change.step.head.commit,
        "verdict": change.kind,
        "ratio": change.verdict.ratio if change.verdict else None,
        "interval": change.verdict.interval if change.verdict else None,
        "raw_ratio": change.step.raw_ratio,
        "dependencies_changed": change.across_eras,
    }
