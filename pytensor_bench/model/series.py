"""A series is one benchmark at one set of parameters: one line on a graph."""

from dataclasses import dataclass
from typing import Literal

from pytensor_bench.system.errors import UnbuildableError


@dataclass(frozen=True)
class Series:
    # As asv's -b sees it: algorithms.Fibonacci.time_c(1000).
    name: str
    # The name without the parameters, and their position in asv's list.
    benchmark: str
    index: int | None
    # What the rows of one table share: algorithms.Fibonacci(1000).
    workload: str
    role: Literal[
        "backend",
        "unwrapped",
        "gpu",
        "direct",
        "instructions",
        "lifecycle",
        "layered",
        "bare",
        "cost",
        # It was written for one revision, and has guards of its own.
        "test",
    ]
    library: str | None
    # The large packages that must be installed first, with " & " between them.
    layer: str | None
    unit: str
    version: str
    timeout: float
    # Why the workload declares that this revision can't run it.
    skip: str | None
    can_unwrap: bool
    # Whether the processes of two samples may share a core without disturbing the figure.
    can_overlap: bool = False
    # Whose releases can change it: pytensor, or a library underneath.
    subject: str = "pytensor"
    # The state of the compilers' caches in a life-cycle series: usual, warm or cold.
    caches: str = "usual"
    # What --metric calls it, for a series of a user's graph or of a test.
    metric: str = "time"
    # Series with different names here never share a process.
    process: str | None = None

    def needs(self, layer: str) -> bool:
        return layer in layers_in(self.layer)

    @property
    def is_counted(self) -> bool:
        return self.unit == "instructions"

    @property
    def needs_large_package(self) -> bool:
        return self.layer is not None and self.role != "test"

    @property
    def is_stage(self) -> bool:
        """Whether each sample is a whole process, which measures a step of compiling."""
        return self.role == "lifecycle" or self.metric != "time"

    @property
    def usual_seconds(self) -> float:
        """A first guess at making it ready, which serves only until that has been timed."""
        return 5.0 if self.is_stage or self.is_counted or self.layer else 1.0

    @property
    def asv_id(self) -> str:
        """How asv names it to the process that runs it."""
        return self.benchmark if self.index is None else f"{self.benchmark}-{self.index}"

    @property
    def implementation(self) -> str:
        """Its label in a table or a legend: c, or direct_numba."""
        return self.benchmark.rpartition(".")[2].partition("_")[2]


@dataclass(frozen=True)
class Outcome:
    # Skipped is the workload's declaration. Unmeasured is this machine's lack.
    status: Literal["ok", "skipped", "broken", "unmeasured"]
    reason: str | None = None

    @property
    def trust(self) -> int:
        """Of two results for one commit, the higher counts. A failure may be one machine's own."""
        return ("unmeasured", "skipped", "broken", "ok").index(self.status)


class Hang(Outcome):
    """A series is broken by not ending in time."""


class NoBuild(Outcome):
    """A series has no number because its revision does not install."""

    @classmethod
    def of(cls, error: Exception) -> "NoBuild":
        return cls("broken" if isinstance(error, UnbuildableError) else "unmeasured", str(error))


OK = Outcome("ok")


def layers_in(layer: str | None) -> list[str]:
    return layer.split(" & ") if layer else []


def benchmark_of(series: str) -> str:
    """asv's name for it, without the parameters."""
    return series.partition("(")[0]
