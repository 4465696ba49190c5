"""What the options that several commands share stand for."""

import math
import shutil
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytensor_bench.cli import revision_names
from pytensor_bench.cli.pytest_options import Tests
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.scheduler import Limit, Scheduler
from pytensor_bench.measure.target import Sources, Target, class_name
from pytensor_bench.model.coverage import exit_code
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.reports.document import Report
from pytensor_bench.store import journal
from pytensor_bench.store.shards import Shard
from pytensor_bench.store.workspace import Workspace
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError

DEFAULT_TIMEOUT_SECONDS = 120.0


@dataclass(frozen=True)
class Options:
    repo: str | None = None
    # The library whose releases take the place of PyTensor's history.
    library: str | None = None
    patterns: Sequence[str] = ()
    suite: str | None = None
    workload_files: Sequence[Path] = ()
    backends: Sequence[str] = ()
    json_file: Path | None = None
    markdown_file: Path | None = None
    metric: str = "time"
    # As a fraction. Without one, the metric's usual threshold.
    threshold: float | None = None
    budget: float | None = None
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    shard: Shard = field(default_factory=Shard)
    base_with: Sequence[str] = ()
    head_with: Sequence[str] = ()
    # Whether only the series whose signatures differ are timed.
    only_affected: bool = False
    # Each is PATH or PATH::TEST.
    pytest_paths: Sequence[str] = ()
    tests_from: str | None = None
    soft_limit: float | None = None
    # Whether the pairs of earlier commands are passed over.
    is_fresh: bool = False
    # Of the workload files that have been loaded, the settings that do not hold.
    _unused: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Refuse now what would otherwise fail after the measuring."""
        if self.suite and self.workload_files:
            raise BenchError("--workload takes the place of the suite. Leave --suite out.")
        if self.pytest_paths and (self.suite or self.library):
            other = "--suite" if self.suite else "--library"
            raise BenchError(f"--pytest takes the place of the suite. Leave {other} out.")
        if self.pytest_paths and self.backends:
            raise BenchError("A test chooses its own backend. Select with -b, not with --backend.")
        if self.tests_from and not (self.pytest_paths or self.tests().takes_usual):
            raise BenchError("--tests-from says whose tests to run. Name them with --pytest.")
        if self.library and self.repo:
            raise BenchError("--library names a history of releases. Leave --repo out.")
        if self.metric == "instructions" and not shutil.which("valgrind"):
            raise BenchError("--metric instructions needs valgrind. Install it, or leave that out.")
        for path in filter(None, (self.json_file, self.markdown_file)):
            check_writable(path)
        self.selection("full")

    def selection(self, default_suite: str) -> Selection:
        """The default suite stands only where nothing else says what to measure."""
        default_suite = "full" if self.only_affected else default_suite
        is_named = self.patterns or self.workload_files or self.pytest_paths
        suite = self.suite or (None if is_named else default_suite)
        classes = [class_name(path) for path in self.workload_files]
        metric = None if self.only_affected and self._is_wide else self._series_metric
        has_tests = bool(self.pytest_paths)
        return Selection(suite, self.patterns, self.backends, classes, None, has_tests, metric)

    @property
    def is_whole(self) -> bool:
        """Whether no series is singled out."""
        named = [*self.patterns, *self.workload_files, *self.pytest_paths]
        return self.suite in (None, "full") and not any(named)

    @property
    def _series_metric(self) -> str:
        """A count is taken of a series that is otherwise timed."""
        return self.metric if self.metric in catalogue.COMPILING_METRICS else "time"

    @property
    def _is_wide(self) -> bool:
        """A file in the workspace is tracked in every metric, and one that is only tried is not."""
        return not self.workload_files and self._series_metric == "time"

    def of_every_metric(self, default_suite: str) -> Selection:
        selection = self.selection(default_suite)
        return replace(selection, metric=None) if self._is_wide else selection

    def choose(
        self, target: Target, default_suite: str, subject: str | None = None
    ) -> list[Series]:
        chosen = replace(self.of_every_metric(default_suite), subject=subject).of(target)
        self.try_files(target, chosen)
        return chosen

    def try_files(self, target: Target, chosen: Sequence[Series], *others: Target) -> None:
        """A fault in a file stops the command only if --workload names the file."""
        if self.workload_files:
            self.load_files(target, chosen, *others)
        else:
            self._unused.extend(catalogue.unused_settings(target, chosen))

    def load_files(self, target: Target, chosen: Sequence[Series], *others: Target) -> None:
        self._unused.extend(catalogue.load_workload_files(target, chosen, *others))

    def deliver(self, report: Report) -> None:
        if unused := self._unused:
            data = {**report.data, "unused_settings": unused}
            report = Report([*report.terminal, *unused], [*report.markdown, *unused], data)
        report.deliver(self.json_file, self.markdown_file)

    def sources(self) -> Sources:
        return Workspace.nearest_or_bundled().sources(self.workload_files)

    def tests(self) -> Tests:
        takes_usual = self.only_affected and self.is_whole and not self.backends
        return Tests(
            self.pytest_paths, self.tests_from, self.repo, takes_usual, self._series_metric
        )

    def target(self, name: str | None) -> Target:
        sources = self.sources()
        revision = (
            revision_names.revisions([name], self.repo)[0]
            if name
            else revision_names.newest(self.repo)
        )
        return self.tests().on(Target(ensure_install(revision), sources))

    def scheduled(
        self, processes: Processes, usual_budget: float = math.inf
    ) -> AbstractContextManager[Scheduler]:
        """Its time counts from here."""
        soft = math.inf if self.soft_limit is None else self.soft_limit
        limit = Limit.of(self.budget, self.threshold)
        limit = replace(limit, seconds=self.budget or usual_budget, soft_seconds=soft)
        workspace = Workspace.nearest_or_bundled().root
        return journal.scheduled(processes, workspace, limit, self.is_fresh, self.shard.total)

    def repeated(self) -> list[str]:
        """The options that another command needs to measure the same thing."""
        pairs = [("--repo", self.repo)] if self.repo else []
        pairs += [("--workload", str(path)) for path in self.workload_files]
        pairs += [("--pytest", path) for path in self.pytest_paths]
        pairs += (
            [("--tests-from", self.tests_from)] if self.tests_from and self.pytest_paths else []
        )
        pairs += [("--metric", self.metric)] if self.metric != "time" else []
        pairs += [("--threshold", f"{100 * self.threshold:g}%")] if self.threshold else []
        pairs += [("--base-with", text) for text in self.base_with]
        pairs += [("--head-with", text) for text in self.head_with]
        return [word for pair in pairs for word in pair]


def check_writable(path: Path) -> None:
    if path.is_dir() or not next(filter(Path.exists, path.resolve().parents)).is_dir():
        raise BenchError(f"A report can't be written to {path}. Name a file in a folder.")


def concluded(verdicts: Iterable[Verdict], complaint: str | None) -> int:
    """The exit code. If it is 2, the last line says why."""
    if (code := exit_code(verdicts, complaint)) == 2:
        console.note(f"error: {complaint}")
    return code
