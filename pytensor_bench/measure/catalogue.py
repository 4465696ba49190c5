"""The series that a revision has, and the ones that the user asks for."""

import contextlib
import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytensor_bench.measure import backends
from pytensor_bench.measure.pytest_tests import PATTERN
from pytensor_bench.measure.target import Target, pattern_for
from pytensor_bench.measure.worker import BrokenError, Worker, WorkloadFileError
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.system.errors import BenchError, UnavailableError

SUITES = ("quick", "core", "full")
# Each keeps its install from being pruned.
_TARGETS_KEPT = 16
COMPILING_METRICS = ("compile", "rewrite", "memory")
BACKENDS = tuple(backends.BACKENDS)


@functools.lru_cache(maxsize=_TARGETS_KEPT)
def all_series(target: Target) -> tuple[Series, ...]:
    """Every series of the revision. It is quick, since listing does not import PyTensor."""
    with Worker(target) as worker:
        try:
            return tuple(Series(**fields) for fields in worker.ask("list"))
        except BrokenError as error:
            raise BenchError(
                f"The benchmarks in {target.sources.benchmarks} can't be imported: {error}. "
                f"Log: {worker.log}"
            ) from None


def as_on(target: Target, series: Series) -> Series:
    """What a workload declares that it skips depends on the revision."""
    skip = _skips(target)[series.name]
    if series.is_counted and series.role in ("lifecycle", "gpu", "cost"):
        skip = skip or "only a call on the CPU has an instruction count"
    return replace(series, skip=skip)


@functools.lru_cache(maxsize=_TARGETS_KEPT)
def _skips(target: Target) -> dict[str, str | None]:
    return {series.name: series.skip for series in all_series(target)}


@dataclass(frozen=True)
class Selection:
    """A series must pass each of the filters that is given."""

    suite: str | None = None
    patterns: Sequence[str] = ()
    backends: Sequence[str] = ()
    # The classes of the files that take the place of the suite.
    user_classes: Sequence[str] = ()
    # Whose history is being measured, if any is.
    subject: str | None = None
    # Whether pytest-benchmark tests take the place of the suite.
    has_tests: bool = False
    # None for all that there are.
    metric: str | None = None

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise BenchError(
                    f"-b {pattern} is not a regular expression: {error}. "
                    "Write a literal parenthesis as \\(."
                ) from None

    def of(self, target: Target) -> list[Series]:
        suites = tomllib.loads((target.sources.benchmarks / "suites.toml").read_text("utf-8-sig"))
        filters = [self.patterns, suites[self.suite] if self.suite else ()]
        filters.append(
            [pattern_for(name) for name in self.user_classes] + [PATTERN] * self.has_tests
        )
        chosen = [
            series
            for series in all_series(target)
            if all(_matches(series, patterns) for patterns in filters)
            and (not self.backends or series.library in self.backends)
        ]
        if not chosen:
            raise BenchError(
                f"No benchmark matches {self._as_options()}. "
                "`pytensor-bench list` shows their names."
            )
        chosen = self._of_metric(chosen)
        own = [series for series in chosen if self.subject in (None, series.subject)]
        if not own:
            subject = chosen[0].subject
            option = "without --library" if subject == "pytensor" else f"with --library {subject}"
            raise BenchError(
                f"{chosen[0].workload} changes with {subject}'s releases, and not with "
                f"{self.subject}'s. Run this {option}."
            )
        return own

    def _of_metric(self, chosen: list[Series]) -> list[Series]:
        """A series that is named alone needs no --metric."""
        own = [series for series in chosen if self.metric in (None, series.metric)]
        if not own and self.metric != "time":
            raise BenchError(
                f"--metric {self.metric} measures a graph of yours, a PyMC model or a test. "
                "Name one with --workload, -b or --pytest."
            )
        if self.metric != "time":
            return own
        # Each -b is judged alone, so that a second one never drops what the first selects.
        alone = [each for each in self.patterns if not any(_matches(one, [each]) for one in own)]
        return [
            series
            for series in chosen
            if series.metric == "time" or any(_matches(series, [each]) for each in alone)
        ] or chosen

    def _as_options(self) -> str:
        options = [f"-b {pattern}" for pattern in self.patterns]
        options += [f"--backend {backend}" for backend in self.backends]
        return " ".join([*options, f"--suite {self.suite}"] if self.suite else options)


def with_direct(target: Target, chosen: Sequence[Series]) -> list[Series]:
    """With their workloads' direct ones. torch's would need an install, unless it is there."""
    workloads = {series.workload for series in chosen}
    layers = {None, *(series.layer for series in chosen)}
    return [
        series
        for series in all_series(target)
        if series.workload in workloads
        and (series in chosen or (series.role == "direct" and series.layer in layers))
    ]


def timed(target: Target, series: Series) -> Series:
    """The series that times the call which this one counts, or else this one as it is listed."""
    listed = all_series(target)
    if series.role != "instructions":
        return next(each for each in listed if each.name == series.name)
    wanted = series.workload, series.library, "backend"
    return next(s for s in listed if (s.workload, s.implementation, s.role) == wanted)


def load_workload_files(target: Target, chosen: Sequence[Series], *others: Target) -> list[str]:
    """Run the user's files once, so that a fault in one is reported once, and first.

    It is not the file's fault if it runs on one of the other revisions. Return a sentence for
    each setting of theirs that does not hold.
    """
    files = [series for series in chosen if series.process]
    wanted = [*_one_of_each(files), *(series for series in files if series.role == "direct")]
    unused: list[str] = []
    with WorkerPool(target) as pool:
        for series in sorted(dict.fromkeys(wanted), key=lambda series: series.process or ""):
            if fault := _fault(pool, series, unused):
                with contextlib.ExitStack() as stack:
                    pools = (stack.enter_context(WorkerPool(other)) for other in others)
                    if all(_fault(each, series, unused) for each in pools):
                        raise BenchError(fault)
    return list(dict.fromkeys(unused))


def unused_settings(target: Target, chosen: Sequence[Series]) -> list[str]:
    """Those sentences alone. A file that is at fault shows it in its series."""
    unused: list[str] = []
    with WorkerPool(target) as pool:
        for series in _one_of_each([each for each in chosen if each.name.startswith("user.")]):
            _fault(pool, series, unused)
    return unused


def _one_of_each(files: Sequence[Series]) -> list[Series]:
    """On the backend that needs least."""
    return list({s.process: s for s in sorted(files, key=lambda s: -len(s.layer or ""))}.values())


def _fault(pool: WorkerPool, series: Series, unused: list[str]) -> str | None:
    try:
        unused += pool.worker(series).ask("load", series.timeout, name=series.name)
    except WorkloadFileError as error:
        return str(error)
    except UnavailableError as error:
        return None if series.needs("torch") else f"{series.workload} can't be measured. {error}"
    except BrokenError:
        # Not the file's fault, so each of its series will report it.
        pool.replace_worker(series)
    return None


def _matches(series: Series, patterns: Sequence[str]) -> bool:
    return not patterns or any(re.search(pattern, series.name) for pattern in patterns)
