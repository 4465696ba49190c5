"""A series is one benchmark at one set of parameters: one line on a graph."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Series:
    # As asv's -b sees it: algorithms.Fibonacci.time_c(1000).
    name: str
    # The name without the parameters, and their position in asv's list.
    benchmark: str
    index: int | None
    # What the rows of one table share: algorithms.Fibonacci(1000).
    workload: str
    role: Literal["backend", "unwrapped", "gpu", "direct", "lifecycle"]
    library: str | None
    # The large package that must be installed first.
    layer: str | None
    unit: str
    version: str
    timeout: float
    # Why the workload declares that this revision can't run it.
    skip: str | None
    can_unwrap: bool

    @property
    def implementation(self) -> str:
        return self.benchmark.rpartition(".")[2].partition("_")[2]


@dataclass(frozen=True)
class Outcome:
    # Skipped is the workload's declaration. Unmeasured is this machine's lack.
    status: Literal["ok", "skipped", "broken", "unmeasured"]
    reason: str | None = None
