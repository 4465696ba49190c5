"""All that the pages are made from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pytensor_bench._analysis import blame, changes
from pytensor_bench._analysis.changes import Change, Course
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._store.accepted import Accepted
from pytensor_bench._store.watch_state import WatchState


@dataclass
class Contents:
    timeline: Timeline
    courses: dict[str, Course]
    # asv's own descriptions, by name.
    benchmarks: dict[str, Any]
    watch: WatchState
    accepted: Accepted
    damaged: list[Path]
    explanations: Path

    @cached_property
    def changes(self) -> list[Change]:
        return changes.worst_first(self.courses)

    @cached_property
    def groups(self) -> list[blame.Group]:
        return blame.groups(self.changes)

    @cached_property
    def places(self) -> dict[str, int]:
        return {commit: place for place, commit in enumerate(self.timeline.commits)}

    def benchmark_of(self, series: str) -> dict[str, Any]:
        return self.benchmarks[series.partition("(")[0]]


def workload_of(series: str) -> str:
    """algorithms.Fibonacci(1000), of algorithms.Fibonacci.time_c(1000)."""
    benchmark, bracket, params = series.partition("(")
    return benchmark.rpartition(".")[0] + bracket + params


def implementation_of(series: str) -> str:
    method = series.partition("(")[0].rpartition(".")[2]
    return method.partition("_")[2].removeprefix("instructions_")
