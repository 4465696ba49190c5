"""The workers of one revision: one for each way in which a process must be started."""

import contextlib
from collections.abc import Callable, Iterable, Sequence

from pytensor_bench.environments import compiler
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import BrokenError, Forker, HungError, SkippedError, Worker
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError


class WorkerPool(contextlib.ExitStack):
    def __init__(self, target: Target, is_apart: bool = False, fork: Forker | None = None) -> None:
        super().__init__()
        self.target, self._is_apart, self._fork = target, is_apart, fork
        # Of the packages that its workers have imported.
        self.versions: dict[str, str] = {}
        self.is_interrupted = False
        self.compiling: Series | None = None
        self._workers: dict[tuple[Target, str | None, bool, str | None], Worker] = {}
        self._used: set[Worker] = set()
        self._cores: Sequence[int] = ()

    def worker(self, series: Series) -> Worker:
        setting = self.target.home_of(series), series.layer, series.is_counted, series.process
        # A workload file can change any setting of its process, and there can be hundreds.
        for (*_, process), worker in self._workers.items():
            if process not in (None, series.process):
                worker.stop()
                self._used.discard(worker)
        if setting not in self._workers:
            new = self.enter_context(Worker(*setting[:3], self._is_apart, self._fork))
            self._workers[setting] = new
            new.pin(self._cores)
            if self.is_interrupted:
                new.kill()
        return self._workers[setting]

    def attempt(self, series: Series, job: Callable[[Worker], object]) -> Outcome:
        """A failure counts only in a new process, where no other series can have caused it.

        In a fork it is only returned, and the caller tries again without one.
        """
        if series.skip:
            return Outcome("skipped", series.skip)
        try:
            worker = self.worker(series)
            if series.needs("pymc"):
                # A process that fails can't be asked, and its PyMC may be the cause.
                self.versions["pymc"] = self.target.install.pymc().version()
        except UnavailableError as error:
            return Outcome("unmeasured", str(error))
        was_used = worker in self._used
        self._used.add(worker)
        try:
            self.compiling = series
            job(worker)
            self.versions |= worker.ask("versions")
        except SkippedError as error:
            return error.outcome
        except BrokenError as error:
            self.replace_worker(series)
            if self._fork:
                return error.outcome
            if was_used and not isinstance(error, HungError):
                return self.attempt(series, job)
            compiler.require_fit_machine(self.target.install.stack)
            if not worker.is_killed:
                console.note(f"{series.name} failed: {error}. Log: {worker.log}")
            return error.outcome
        finally:
            self.compiling = None
        return Outcome("ok")

    def replace_worker(self, series: Series) -> None:
        """After a failure, which may have damaged the process. The next request starts another."""
        self.worker(series).stop()
        self._used.discard(self.worker(series))

    def release(self) -> None:
        for worker in self._workers.values():
            worker.release()

    def pin(self, cores: Sequence[int]) -> None:
        self._cores = cores
        for worker in self._workers.values():
            worker.pin(cores)

    def interrupt(self) -> None:
        """For another thread: end the request that is running."""
        self.is_interrupted = True
        for worker in list(self._workers.values()):
            worker.kill()


def imported_by(pools: Iterable[WorkerPool]) -> dict[str, str]:
    return {name: version for pool in pools for name, version in pool.versions.items()}
