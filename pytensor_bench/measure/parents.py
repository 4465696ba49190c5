"""Workers that have imported the libraries, from which the processes of pairs are forked."""

import contextlib
import os
import signal
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.model.series import Series, layers_in
from pytensor_bench.system import platforms


class Parents(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._parents: dict[Hashable, Parent] = {}

    def of(self, series: Series, target: Target) -> "Parent | None":
        """Revisions have the same one if they have the same packages."""
        home, layers = target.home_of(series), target.layers_for(series)
        # valgrind starts its own process, and macOS's libraries are not safe to fork.
        if layers is None or series.is_counted or not platforms.is_linux():
            return None
        # A file or a test may set variables first, and a life cycle has processes of its own.
        is_plain = series.subject == "pytensor" and series.role not in ("test", "lifecycle")
        needs = (
            [series.library, *layers_in(series.layer)] if is_plain and not series.process else []
        )
        key = home.python, home.sources, layers, tuple(needs)
        if key not in self._parents:
            self._parents[key] = Parent(self.enter_context(Worker(home, series.layer)), needs)
        return self._parents[key]


class Parent:
    def __init__(self, worker: Worker, needs: list[str | None]) -> None:
        self._worker, self._needs = worker, needs
        self._lock = threading.Lock()

    def __call__(self, variables: dict[str, str], folder: Path, log: Path) -> "Fork":
        pipes = {name: folder / f".{name}" for name in ("asked", "replies")}
        for pipe in pipes.values():
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe)
        fork = Fork(self, **pipes)
        files: dict[str, Any] = {
            name: str(path) for name, path in (pipes | {"log": log, "folder": folder}).items()
        }
        try:
            with self._lock:
                if not self._worker.is_running:
                    self._worker.ask("import_libraries", needs=self._needs)
                fork.pid = self._worker.ask("fork", variables=variables, **files)
        except BrokenError:
            fork.stdin.close()
            fork.stdout.close()
            raise
        fork.stdout.readline()
        return fork

    def wait(self, process: int) -> int:
        with self._lock, contextlib.suppress(BrokenError):
            if self._worker.is_running:
                return self._worker.ask("wait", process=process)
        return -signal.SIGKILL


class Fork:
    """As much of `subprocess.Popen` as a worker needs."""

    pid = 0

    def __init__(self, parent: Parent, asked: Path, replies: Path) -> None:
        self._parent = parent
        self._code: int | None = None
        # Opened so that neither waits for the other end.
        self.stdin = os.fdopen(os.open(asked, os.O_RDWR), "w")
        self.stdout = os.fdopen(os.open(replies, os.O_RDONLY | os.O_NONBLOCK))
        os.set_blocking(self.stdout.fileno(), True)

    def wait(self) -> int:
        if self._code is None:
            self._code = self._parent.wait(self.pid)
        return self._code

    def communicate(self) -> None:
        self.stdin.close()
        self.stdout.close()
        self.wait()
