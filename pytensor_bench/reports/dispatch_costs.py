"""The table of `pytensor-bench dispatch`."""

import statistics
from collections.abc import Sequence
from typing import Any

from pytensor_bench.measure.dispatch_costs import PROCESSES, Cost
from pytensor_bench.reports import outcomes
from pytensor_bench.reports.document import Block, Report, Table
from pytensor_bench.stats import estimates
from pytensor_bench.stats.pairs import ROW_ERROR_RATE
from pytensor_bench.system.units import listing, quantity


def report(costs: Sequence[Cost], versions: dict[str, str]) -> Report:
    results = [_result(cost) for cost in costs]
    rows = [
        [
            result["workload"],
            *(quantity(result[key]) for key in ("layered", "bare", "cost")),
            " to ".join(map(quantity, result["interval"])),
        ]
        for result in results
        if result["status"] == "ok"
    ]
    blocks: list[Block] = [
        Table(["call", "with dispatch", "without", "cost", "95% interval"], rows, (1, 2, 3)),
        *outcomes.tables({cost.workload: cost.outcome for cost in costs}),
        f"The two calls took turns, in {PROCESSES} processes. Imported: {listing(versions)}.",
    ]
    return Report(blocks, blocks, {"versions": versions, "results": results})


def _result(cost: Cost) -> dict[str, Any]:
    result = {"workload": cost.workload, **vars(cost.outcome)}
    if cost.outcome.status != "ok":
        return result | dict.fromkeys(("layered", "bare", "cost", "interval"))
    estimate, bare = estimates.best(cost.differences), statistics.median(cost.bare)
    centre, margin = estimate.centre, estimate.margin_as_best(ROW_ERROR_RATE)
    interval = centre - margin, centre + margin
    return result | {"layered": bare + centre, "bare": bare, "cost": centre, "interval": interval}
