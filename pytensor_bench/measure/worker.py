"""The host's end of a worker: a process on one revision that keeps series compiled."""

import contextlib
import json
import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self

from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Hang, Outcome, Series
from pytensor_bench.system import cache, platforms, programs
from pytensor_bench.system.errors import BenchError

# Appended, so that nothing beside the benchmarks can shadow a measured package.
_START = """
import importlib, sys
sys.path.append(sys.argv[1])
importlib.import_module(sys.argv[2] + ".harness.worker").serve()
"""
_DEFAULT_TIMEOUT_SECONDS = 600.0


class BrokenError(BenchError):
    """A series gives no number. The message is the reason."""

    status: Any = "broken"

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.status, str(self))


class WorkloadFileError(BrokenError):
    """The message names the file and the line."""


class HungError(BrokenError):
    @property
    def outcome(self) -> Outcome:
        return Hang(self.status, str(self))


class SkippedError(BrokenError):
    """A declared skip that shows only once the library has been imported."""

    status = "skipped"


class UnfitError(BrokenError):
    """This machine or this process is at fault, so the failure says nothing of the revision."""

    status = "unmeasured"


_KINDS = {"WorkloadFileError": WorkloadFileError, "Skipped": SkippedError, "Unfit": UnfitError}


def error_of(kind: str | None, reason: str) -> BrokenError:
    """For the name of an error that a measured process has raised."""
    return _KINDS.get(kind or "", BrokenError)(reason)


def crash(code: int) -> BrokenError:
    """No code ends its own process by these signals: the system or a person has."""
    is_killed = -code in (signal.SIGKILL, signal.SIGTERM)
    return (UnfitError if is_killed else BrokenError)(programs.describe_exit(code))


class Process(Protocol):
    pid: int
    stdin: Any
    stdout: Any

    def wait(self) -> int: ...

    def communicate(self) -> object: ...


# Is given the variables, the folder to work in, and the log.
Forker = Callable[[dict[str, str], Path, Path], Process]


class Worker:
    """It starts on the first request, and again on the one after a crash."""

    def __init__(
        self,
        target: Target,
        layer: str | None = None,
        counts: bool = False,
        is_apart: bool = False,
        fork: Forker | None = None,
    ) -> None:
        """One that is apart has empty caches of PyTensor's, and so waits for no other's lock."""
        self._target, self._fork = target, fork
        self._variables = target.variables(layer)
        if counts:
            self._variables["PYTENSOR_BENCH_COUNT"] = "wanted"
        self._process: Process | None = None
        self.is_killed = False
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        if is_apart:
            (folder := Path(self._scratch.name, "compiled")).mkdir()
            self._variables["PYTENSOR_FLAGS"] = f"base_compiledir={shlex.quote(str(folder))}"
        self._cores: Sequence[int] = ()
        self.log = cache.new_log("worker")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()
        self._scratch.cleanup()
        if self.log.exists() and not self.log.stat().st_size:
            self.log.unlink()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def prepare(self, series: Series, unwrapped: bool = False) -> int | None:
        """Return the number of calls in a batch, if it is timed in batches."""
        return self.ask("prepare", series.timeout, name=series.name, unwrapped=unwrapped)

    def sample(self, series: Series, unwrapped: bool = False) -> float:
        return self.ask("sample", series.timeout, name=series.name, unwrapped=unwrapped)

    def verify(self, series: Series, unwrapped: bool = False) -> None:
        self.ask("verify", series.timeout, name=series.name, unwrapped=unwrapped)

    def release(self) -> None:
        if self._process:
            with contextlib.suppress(BrokenError):
                self.ask("release")

    def ask(self, do: str, timeout: float = _DEFAULT_TIMEOUT_SECONDS, **arguments: Any) -> Any:
        process = self._process or self._start()
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps({"do": do, **arguments}), file=process.stdin, flush=True)
        while not select.select([process.stdout], [], [], timeout)[0]:
            # A cold compile is slow, and is no hang as long as modules keep appearing.
            if time.time() - self._last_compiled() > timeout / 2:
                self.stop()
                raise HungError(f"timed out after {timeout:.0f} s")
        line = process.stdout.readline()
        if not line:
            code = process.wait()
            self.stop()
            raise crash(code)
        reply = json.loads(line)
        if "reason" in reply:
            raise error_of(reply["kind"], reply["reason"])
        return reply["value"]

    def pin(self, cores: Sequence[int]) -> None:
        """Keep every thread on these cores, now and after a start, where the system allows it."""
        self._cores = cores
        if self._process and cores:
            platforms.pin(self._process.pid, cores)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            _kill(process)
            with contextlib.suppress(BrokenPipeError):
                process.communicate()

    def kill(self) -> None:
        """For good, and from any thread."""
        self.is_killed = True
        if process := self._process:
            _kill(process)

    def _last_compiled(self) -> float:
        """When a module was last added to one of its caches."""
        homes = self._target.install.folder, Path(self._scratch.name)
        folders = (
            p for h in homes for name in ("compiled", "counted") for p in h.glob(f"{name}/*")
        )
        return max((path.stat().st_mtime for path in folders), default=0.0)

    def _start(self) -> Process:
        if self.is_killed:
            raise BrokenError("interrupted")
        # The worker is killed, so it can't remove its own temporary files.
        variables = {"TMPDIR": self._scratch.name} | self._variables
        self.log.touch()
        self._process = (self._fork or self._spawn)(variables, Path(self._scratch.name), self.log)
        if self.is_killed:
            _kill(self._process)
        self.pin(self._cores)
        return self._process

    def _spawn(self, variables: dict[str, str], folder: Path, log: Path) -> Process:
        suite = self._target.sources.benchmarks
        with log.open("ab") as errors:
            return subprocess.Popen(
                [self._target.python, "-c", _START, suite.parent, suite.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=folder,
                env=variables,
                process_group=0,
            )


def _kill(process: Process) -> None:
    # The whole group: a compiler may still be running.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
