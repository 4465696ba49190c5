"""The host's end of a worker: a process on one revision that keeps series compiled."""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from types import TracebackType
from typing import Any, Self

from pytensor_bench._measure.target import Target
from pytensor_bench._model.series import Outcome, Series
from pytensor_bench._system import cache, platforms, programs
from pytensor_bench._system.errors import BenchError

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
    pass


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


class Worker:
    """It starts on the first request, and again on the one after a crash."""

    def __init__(self, target: Target, layer: str | None = None, counts: bool = False) -> None:
        self._target = target
        self._variables = target.variables(layer)
        if counts:
            self._variables["PYTENSOR_BENCH_COUNT"] = "wanted"
        self._process: subprocess.Popen[str] | None = None
        self.is_killed = False
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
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
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps({"do": do, **arguments}), file=process.stdin, flush=True)
        while not select.select([process.stdout], [], [], timeout)[0]:
            # A cold compile is slow, and is no hang as long as modules keep appearing.
            if time.time() - self._target.install.last_compiled() > timeout / 2:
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

    def pin(self, cores: list[int]) -> None:
        """Keep every thread on these cores, where the system allows it."""
        if self._process:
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

    def _start(self) -> "subprocess.Popen[str]":
        if self.is_killed:
            raise BrokenError("interrupted")
        folder = self._target.sources.benchmarks
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [self._target.python, "-c", _START, folder.parent, folder.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=self._scratch.name,
                # The worker is killed, so it can't remove its own temporary files.
                env={"TMPDIR": self._scratch.name} | self._variables,
                process_group=0,
            )
        return self._process


def _kill(process: "subprocess.Popen[str]") -> None:
    # The whole group: a compiler may still be running.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
