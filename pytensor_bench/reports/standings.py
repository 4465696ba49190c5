"""The table of `pytensor-bench backends`."""

from collections.abc import Sequence
from typing import Any

from pytensor_bench.measure.backends import BACKENDS
from pytensor_bench.reports import outcomes
from pytensor_bench.reports.document import Block, Report, Table
from pytensor_bench.stats.standings import Row, Standing
from pytensor_bench.system.units import listing, quantity, times

_EXPLANATION = (
    "A ratio is over the fastest direct implementation, or over the fastest backend where there "
    "is none. First come the workloads in which even PyTensor's best backend loses most. "
    "Wrapper or kernel says where most of the loss is."
)
_FIRST_COLUMNS = (*BACKENDS, *(f"direct_{library}" for library in ("numpy", *BACKENDS)))


def report(label: str, standings: Sequence[Standing], versions: dict[str, str]) -> Report:
    rows = [row for standing in standings for row in standing.rows]
    opening = [f"PyTensor {label}. Imported: {listing(versions)}.", _EXPLANATION]
    missing = outcomes.tables({row.series.name: row.outcome for row in rows})
    is_bad = any(row.outcome.status in ("broken", "unmeasured") for row in rows)
    before, after = (missing, []) if is_bad else ([], missing)
    return Report(
        [*opening, *before, *map(_long_table, standings), *after],
        [*opening, *before, _wide_table(standings), *after],
        {"revision": label, "versions": versions, "workloads": [_data(s) for s in standings]},
    )


def _long_table(standing: Standing) -> Block:
    rows = [
        [
            row.series.implementation,
            quantity(row.seconds, row.series.unit) if row.seconds else row.outcome.status,
            times(row.ratio) if row.ratio else "",
            quantity(row.unwrapped_seconds) if row.unwrapped_seconds else "",
            row.loses_to or "",
        ]
        for row in standing.rows
        if not (row.series.role == "gpu" and row.outcome.status == "skipped")
    ]
    what = "memory" if standing.rows[0].series.unit == "bytes" else "time"
    return Table([standing.workload, what, "ratio", "unwrapped", "loses to"], rows, (1, 2, 3))


def _wide_table(standings: Sequence[Standing]) -> Block:
    cells = [{row.series.implementation: row for row in each.rows} for each in standings]
    timed = {name for row in cells for name in row if row[name].outcome.status != "skipped"}
    columns = [name for name in _FIRST_COLUMNS if name in timed]
    columns += sorted(timed - set(columns))
    rows = [
        [standing.workload, *(_cell(row[name]) if name in row else "" for name in columns)]
        for standing, row in zip(standings, cells, strict=True)
    ]
    return Table(["workload", *(name.replace("_", " ") for name in columns)], rows)


def _cell(row: Row) -> str:
    if not (row.seconds and row.ratio):
        return row.outcome.status
    if row.series.role == "direct":
        return quantity(row.seconds)
    return f"{quantity(row.seconds, row.series.unit)}, {times(row.ratio)} {row.loses_to or ''}"


def _data(standing: Standing) -> dict[str, Any]:
    rows = [
        {
            "benchmark": row.series.name,
            "implementation": row.series.implementation,
            "status": row.outcome.status,
            "reason": row.outcome.reason,
            "seconds": row.seconds if row.series.unit == "seconds" else None,
            "value": row.seconds,
            "unit": row.series.unit,
            "ratio": row.ratio,
            "unwrapped_seconds": row.unwrapped_seconds,
            "loses_to": row.loses_to,
        }
        for row in standing.rows
    ]
    return {
        "workload": standing.workload,
        "best": standing.best,
        "ratio": standing.ratio,
        "rows": rows,
    }
