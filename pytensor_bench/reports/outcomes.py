"""What gave no number, and why."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.reports.document import Block, Report, Table
from pytensor_bench.system.units import count, first_of, listing

_WORST_FIRST = ("broken", "unmeasured", "skipped")


def by_reason(outcomes: Mapping[str, Outcome]) -> dict[Outcome, list[str]]:
    names = defaultdict(list)
    for status in _WORST_FIRST:
        for name, outcome in outcomes.items():
            if outcome.status == status:
                names[outcome].append(name)
    return names


def tables(outcomes: Mapping[str, Outcome]) -> list[Block]:
    """A failure is named. Skips, and failures that many share, are counted."""
    rows = []
    for outcome, names in by_reason(outcomes).items():
        is_many = len(names) > (1 if outcome.status == "skipped" else 10)
        for name in [first_of(names)] if is_many else names:
            rows.append([outcome.status, name, outcome.reason or ""])
    return [Table(["status", "benchmark", "reason"], rows)] if rows else []


def check_report(
    label: str, outcomes: Mapping[Series, Outcome], versions: dict[str, str]
) -> Report:
    by_name = {series.name: outcome for series, outcome in outcomes.items()}
    counts: Counter[str] = Counter(outcome.status for outcome in outcomes.values())
    totals = ", ".join(
        f"{counts[status]} {status}" for status in (*_WORST_FIRST, "ok") if counts[status]
    )
    blocks = [
        *tables(by_name),
        f"Checked {count(len(outcomes), 'series')} on {label}: {totals}.",
        *([f"Imported: {listing(versions)}."] if versions else []),
    ]
    results = [
        # The format has no status for what this machine lacks, and that is not a declared skip.
        {
            "benchmark": name,
            "status": "broken" if outcome.status == "unmeasured" else outcome.status,
            "reason": outcome.reason,
        }
        for name, outcome in by_name.items()
    ]
    return Report(blocks, blocks, {"revision": label, "versions": versions, "results": results})
