"""What `asv find` is shown of a commit's results: the numbers that it asked for, and no others.

It steps over a commit only if every parameter is None. A skip or an unselected parameter is NaN,
or an old value, so it would take a commit that failed for one that was measured.
"""

from types import SimpleNamespace
from typing import Any

from asv import util

from pytensor_bench.asv_bridge import _runner


def run_benchmarks(benchmarks: Any, environment: Any, **options: Any) -> Any:
    results = _runner.run_benchmarks(benchmarks, environment, **options)

    def selected_values(name: str, params: Any) -> list[float | None]:
        selected = benchmarks.benchmark_selection[name] or [0]
        return [
            value if index in selected and not util.is_na(value) else None
            for index, value in enumerate(results.get_result_value(name, params))
        ]

    return SimpleNamespace(
        save=results.save, errcode=results.errcode, get_result_value=selected_values
    )
