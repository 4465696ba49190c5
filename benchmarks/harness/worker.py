"""A process that keeps compiled series for the host: one JSON request a line, one reply each."""

import gc
import json
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .api import errors
from .api.case import Case
from .api.libraries import imported_versions
from .backends.backend import Backend
from .reading.outline import Outline, digest
from .sharing.store import Store
from .signature import coverage, profiling
from .signature.forks import Forks
from .sources import script
from .sources.lifecycle import Runs
from .sources.pytest_tests import collection
from .sources.series import Measurable
from .sources.source import Source, all_sources
from .sources.trial import Trial
from .sources.user.script import variables_set
from .timing import forking, instructions, layout


class _Requests:
    def __init__(self, sources: Sequence[Source], pipes: tuple[int, int]) -> None:
        self._sources, self._pipes = sources, pipes
        listed = [(source, each) for source in sources for each in source.series()]
        self._source_of = {each["name"]: source for source, each in listed}
        self._series = {each["name"]: each for _, each in listed}

    def list(self) -> Any:
        return list(self._series.values())

    def import_libraries(self, needs: Sequence[str]) -> None:
        forking.import_libraries(needs)

    def fork(self, asked: str, replies: str, log: str, **rest: Any) -> int:
        """Both reply to this, the fork on its own pipe."""
        files = dict(zip(self._pipes, [(asked, os.O_RDONLY), (replies, os.O_WRONLY)], strict=True))
        files |= dict.fromkeys((1, 2), (log, os.O_WRONLY | os.O_APPEND))
        return forking.fork(files, **rest)

    def wait(self, process: int) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])

    def collect(self, root: str, path: str, test: str) -> Any:
        return collection.collect(root, path, test)

    def load(self, name: str) -> Sequence[str]:
        return self._source_of[name].load(name)

    def work(self, name: str, reads: Any) -> Any:
        source: Any = self._source_of[name]
        return source.work(name, reads)

    def prepare(self, name: str, unwrapped: bool = False) -> int | None:
        """Return the number of calls in a batch, if it is timed in batches."""
        if not instructions.are_counted():
            layout.shuffle()
        measurable = self._measurable(name, unwrapped)
        if prime := getattr(measurable, "prime", None):
            prime()
        forking.require_same_settings()
        batches = getattr(measurable, "batches", None)
        return batches.calls if batches and not instructions.are_counted() else None

    def has_compiled(self) -> bool:
        """Whether a new process would load code that this one has made."""
        return Store.has_grown

    def turns(self, name: str) -> int | None:
        """The number of samples that it gives, if it has a fixed one."""
        return getattr(self._measurable(name, unwrapped=False), "turns", None)

    def match(self, name: str, unwrapped: bool, calls: int, folder: str) -> None:
        """Make as many calls a batch as the other processes do, on the same input pages."""
        measurable: Any = self._measurable(name, unwrapped)
        measurable.batches.calls = calls
        if isinstance(measurable, Trial):
            measurable._share_inputs(Path(folder))

    def sample(self, name: str, unwrapped: bool = False) -> float:
        return layout.on_a_moved_stack(self._measurable(name, unwrapped).sample)

    def verify(self, name: str, unwrapped: bool = False) -> None:
        self._measurable(name, unwrapped).verify()

    def check(self, name: str) -> None:
        self._measurable(name, unwrapped=False).check()

    def describe(self, name: str) -> Any:
        return self._source_of[name].describe(name)

    def offered(self) -> dict[str, Any]:
        return coverage.offered()

    def exercised(self, name: str) -> dict[str, Any]:
        compiled = self._compiled(name)
        return coverage.exercised(*compiled) if compiled else {}

    def script(self, name: str) -> str | None:
        compiled = self._compiled(name)
        series = self._series[name]
        is_call = series["role"] == "backend" and not series["workload"].endswith(".leapfrog")
        return script.of(*compiled) if compiled and is_call else None

    def profile(self, name: str) -> Any:
        measurable: Any = self._measurable(name, unwrapped=False)
        if hasattr(measurable, "profile"):
            return measurable.profile()
        batches = getattr(measurable, "layered", measurable).batches
        return profiling.by_function(batches.run, batches.calls * batches._steps)

    def phases(self, name: str) -> Any:
        measurable = self._measurable(name, unwrapped=False)
        return measurable._phases() if isinstance(measurable, Runs) else {}

    def allocations(self, name: str) -> float | None:
        trial = self._measurable(name, unwrapped=False)
        if not isinstance(trial, Trial) or self._series[name]["library"] != "numba":
            return None
        return profiling.allocations(trial.batches.run, trial.batches.calls)

    def op_shares(self, name: str) -> dict[str, float]:
        compiled = self._compiled(name)
        is_call = self._series[name]["role"] != "lifecycle"
        return profiling.by_op(*compiled) if compiled and is_call else {}

    def release(self) -> None:
        for source in self._sources:
            source.release()
        gc.collect()
        # What is left is the libraries' own, and looking through it again would take 0.1 s.
        gc.freeze()

    def versions(self) -> dict[str, str]:
        return imported_versions()

    def fingerprint(self, name: str) -> str:
        return self._source_of[name].fingerprint(name)

    def outline(self, store: str) -> dict[str, str]:
        return {name: digest(text) for name, text in _outline(store).texts.items()}

    def sign(
        self, names: Sequence[str], store: str, folder: str, modules: str, **rest: Any
    ) -> None:
        """Only in a process that has not imported PyTensor."""
        recipes = {name: self._source_of[name].recipe(name) for name in names}
        rest["variables_set"] = variables_set
        Forks(_outline(store), recipes, Path(folder), Path(modules), **rest).run()

    def _compiled(self, name: str) -> tuple[Case, Backend] | None:
        return self._source_of[name].compiled(name)

    def _measurable(self, name: str, unwrapped: bool) -> Measurable:
        return self._source_of[name].prepare(name, unwrapped)


def _outline(store: str) -> Outline:
    return Outline(Path(os.environ["PYTENSOR_BENCH_SITE"]), Path(store))


def serve() -> None:
    instructions.restart_under_callgrind_if_wanted()
    # Nothing is timed with the collector on, and it takes a fifth of an import or a compile.
    gc.set_threshold(100_000)
    # Whatever a library prints goes to the log, and whatever reads finds nothing.
    asked, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests = _Requests(all_sources(), (asked.fileno(), replies.fileno()))
    for line in asked:
        request = json.loads(line)
        try:
            reply = {"value": getattr(requests, request.pop("do"))(**request)}
        except Exception as error:
            print(f"While answering {line.strip()}", file=sys.stderr)
            traceback.print_exc()
            reply = errors.reply(error)
        print(json.dumps(reply), file=replies)
