"""The rows of backends.html: each backend's gap to direct code, or why it has none now."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.model.series import Series
from pytensor_bench.site.charts import Gap, Workload
from pytensor_bench.site.contents import Contents


@dataclass(frozen=True)
class Row:
    series: Series
    gap: Gap | None
    # Its newest result, if that is a failure.
    failure: Point | None

    @property
    def rank(self) -> float:
        return self.gap.now if self.gap else math.inf


def tables(workloads: Sequence[Workload], contents: Contents) -> list[tuple[Workload, list[Row]]]:
    """The worst first, among the workloads and within each."""
    found = [(each, _rows(each, contents)) for each in workloads if each.gaps]
    return sorted(found, key=lambda table: -table[1][0].rank)


def _rows(workload: Workload, contents: Contents) -> list[Row]:
    gaps, rows = {gap.backend: gap for gap in workload.gaps}, []
    for name in workload.series:
        series, newest = contents.timeline.series[name], contents.newest(name)
        last = newest if newest.is_telling else newest.previous
        if series.role == "backend" and last and not last.is_ok:
            rows.append(Row(series, None, last))
        elif series.role == "backend" and series.implementation in gaps:
            rows.append(Row(series, gaps[series.implementation], None))
    return sorted(rows, key=lambda row: -row.rank)
