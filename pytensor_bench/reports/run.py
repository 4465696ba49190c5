"""What `pytensor-bench run` says at the end."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.reports import bounds, outcomes
from pytensor_bench.reports.document import Block, Heading, Report, Table
from pytensor_bench.revisions import releases
from pytensor_bench.revisions.history import History
from pytensor_bench.store.records import Record
from pytensor_bench.system.units import change, count, quantity


def report(
    records: Sequence[Record],
    units: dict[str, str],
    changes: Sequence[Finding],
    history: History,
    coverage: Coverage,
    left_out: Mapping[str, int],
) -> Report:
    """`units` has an entry for each series that was selected.

    `left_out` says on how many commits each series has no result.
    """
    label = history.label
    covered = bounds.data_of(coverage)
    promise = bounds.promise(covered, any(each.is_bad for each in changes))
    blocks: list[Block] = [Heading(promise)] if promise else []
    blocks += [f"This run is incomplete. {covered['not_done']}"] * bool(coverage.gaps)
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
            f"The graphs of {count(len(left_out), 'series')} have gaps. A life-cycle series is "
            "measured between the ends only where those differ, so a slowdown that comes and goes "
            "is not seen. Without --affected, every commit is measured."
        )
    if len(records) == 1:
        blocks.append(_raw_values(records[0], units, label))
    data = {
        "revisions": [_revision_data(record, units, label) for record in records],
        "changes": [_change_data(each) for each in changes],
        "left_out": dict(left_out),
        **covered,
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

    certain = [each for each in changes if each.verdict != Verdict.UNCONFIRMED]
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
