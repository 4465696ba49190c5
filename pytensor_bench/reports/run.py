"""What `pytensor-bench run` says at the end."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from pytensor_bench.model.finding import Finding
from pytensor_bench.reports import outcomes
from pytensor_bench.reports.document import Block, Report, Table
from pytensor_bench.revisions import releases
from pytensor_bench.revisions.history import History
from pytensor_bench.store.records import Record
from pytensor_bench.system.units import change, count, quantity


def report(
    records: Sequence[Record],
    units: dict[str, str],
    changes: Sequence[Finding],
    history: History,
    left_out: Mapping[str, int] | None = None,
) -> Report:
    """`units` has an entry for each series that was selected.

    `left_out` says how many changes of each series' code a sweep has not timed by themselves.
    """
    label = history.label
    blocks: list[Block] = []
    for record in records:
        failures = {
            name: reading.outcome
            for name, reading in record.readings.items()
            if name in units and reading.outcome.status in ("broken", "unmeasured")
        }
        if failures:
            blocks += [f"No number on {label(record.commit)}:", *outcomes.tables(failures)]
    blocks += _changes(changes, history)
    if left_out:
        blocks.append(
            f"The graphs of {count(len(left_out), 'series')} have gaps, where "
            f"{count(sum(left_out.values()), 'change')} of code had no timing of their own. A "
            "slowdown that comes and goes within a gap is not seen. The same command goes on "
            "filling them, for longer with a --budget."
        )
    if len(records) == 1:
        blocks.append(_raw_values(records[0], units, label))
    data = {
        "revisions": [_revision_data(record, units, label) for record in records],
        "changes": [_change_data(each) for each in changes],
        "left_out": dict(left_out or {}),
    }
    return Report(blocks, blocks, data)


def _changes(changes: Sequence[Finding], history: History) -> list[Block]:
    project = releases.TITLES[history.project]

    def table(chosen: list[Finding]) -> Table:
        rows = [
            [
                each.verdict,
                each.series,
                *(history.label(end) for end in (each.before, each.after)),
                change(each.ratio, each.interval),
            ]
            for each in chosen
        ]
        return Table(["change", "benchmark", "from", "to", "ratio (interval)"], rows)

    certain = [each for each in changes if each.verdict != "unconfirmed"]
    blocks: list[Block] = []
    if of_code := [each for each in certain if not each.across_eras]:
        blocks += [f"Changes in {project}. Ratios are from paired processes:", table(of_code)]
    if of_both := [each for each in certain if each.across_eras]:
        blocks += [f"Changes in {project}, its dependencies, or both:", table(of_both)]
    if not certain:
        blocks.append("No change is confirmed.")
    if open_ones := len(changes) - len(certain):
        blocks.append(
            f"{count(open_ones, 'more difference')} may be noise: pairing has not settled "
            "them. The site lists them as unconfirmed, and the same command goes on with them."
        )
    return blocks


def _raw_values(record: Record, units: dict[str, str], label: Callable[[str], str]) -> Table:
    rows = [
        [name, quantity(each.value, units[name]) if each.value else each.outcome.status]
        for name, each in sorted(record.readings.items())
        if name in units
    ]
    return Table(["benchmark", f"raw, on {label(record.commit)}"], rows, (1,))


def _revision_data(
    record: Record, selected: Collection[str], label: Callable[[str], str]
) -> dict[str, Any]:
    results = [
        {"benchmark": name, "value": each.value, **vars(each.outcome)}
        | ({"copied_from": record.notes.copied[name]} if name in record.notes.copied else {})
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


def _change_data(found: Finding) -> dict[str, Any]:
    return {
        "benchmark": found.series,
        "base": found.before,
        "head": found.after,
        "verdict": found.verdict,
        "ratio": found.ratio,
        "interval": found.interval,
        "raw_ratio": found.raw_ratio,
        "dependencies_changed": found.across_eras,
    }
