"""Where series come from. The worker, and so the host, knows a source only by this interface."""

import functools
import importlib
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from ..api.case import Case
from ..backends.backend import _BLAS_BACKENDS, BACKENDS, CUDA_BACKENDS, Backend
from ..signature import inspection
from ..signature.probe import Recipe
from . import catalogue, dispatch, fingerprints, lifecycle, stages, workload
from .pytest_tests import classes, unchecked
from .series import Measurable
from .user import configuration, work
from .user.case import UserCase
from .user.models import PymcModel

_SHARED_STAGES: dict[Any, Any] = {
    stages.rewrite: "rewrite",
    stages.count_nodes: "count",
    stages.compile_and_call: "compile",
    stages.peak_memory: "compile",
}


class Source(ABC):
    @abstractmethod
    def series(self) -> list[dict[str, Any]]:
        """What the host is told of each. Its `layer` names the packages that it needs."""

    @abstractmethod
    def load(self, name: str) -> list[str]:
        """Run any code of a user's, so that its faults show before a backend is blamed.

        Return a sentence for each of its settings that does not hold.
        """

    @abstractmethod
    def prepare(self, name: str, unwrapped: bool) -> Measurable:
        """Compile on the first request, and return the same object afterwards."""

    @abstractmethod
    def compiled(self, name: str) -> tuple[Case, Backend] | None:
        """The case and the backend, if PyTensor compiles anything for the series."""

    def describe(self, name: str) -> dict[str, Any]:
        """What a backend has made of its graph, if it has one."""
        compiled = self.compiled(name)
        return inspection.describe(*compiled) if compiled else {}

    @abstractmethod
    def fingerprint(self, name: str) -> str:
        """A digest that changes when the work does."""

    @abstractmethod
    def recipe(self, name: str) -> Recipe:
        """How its signature is found. It must not import PyTensor."""

    @abstractmethod
    def release(self) -> None:
        """Forget what has been prepared."""


class _Discovered(Source):
    """Some of what asv discovers, so that asv and the worker have the same series."""

    def __init__(self, entries: dict[str, catalogue.Entry]) -> None:
        self._entries = entries

    def series(self) -> list[dict[str, Any]]:
        return [entry.description for entry in self._entries.values()]

    def prepare(self, name: str, unwrapped: bool) -> Measurable:
        entry = self._entries[name]
        prepare = entry.method.prepare_unwrapped if unwrapped else entry.method.prepare
        assert prepare is not None
        return prepare(entry.params)


class Classes(_Discovered):
    """The suite's classes, and one for each workload file."""

    def load(self, name: str) -> list[str]:
        entry = self._entries[name]
        case = workload.case_of(*self._subject(entry))
        if isinstance(case, UserCase):
            case.judge  # noqa: B018
            if entry.method.role == "direct":
                self.prepare(name, unwrapped=False).check()
        unused = configuration.unused.items()
        return [f"Not used by user.{entry.method.process}: {n}, since {why}." for n, why in unused]

    def work(self, name: str, reads: list[str] | None) -> dict[str, Any]:
        """Of a workload file. Without `reads`, it is run to find which files it reads."""
        kind: Any = self._subject(self._entries[name])[0]
        if kind.flaw or kind._has_own_revision:
            return {}
        if reads is None:
            reads = work.files_read(kind.path, lambda: workload.case_of(kind, ()))
        return {"revision": kind.revision, "work": work.digest(kind.path, reads), "reads": reads}

    def compiled(self, name: str) -> tuple[Case, Backend] | None:
        entry = self._entries[name]
        backend = _backend_of(entry)
        if not backend or entry.method.role == "direct" or entry.method.subject != "pytensor":
            return None
        return workload.case_of(*self._subject(entry)), backend

    def fingerprint(self, name: str) -> str:
        return fingerprints.of(self._entries[name].owner, self._entries[name].params)

    def recipe(self, name: str) -> Recipe:
        entry = self._entries[name]
        owner, role = entry.owner, entry.method.role
        backend = _backend_of(entry)
        if not (key := self._subject(entry)):
            return Recipe("stage", None, lambda: None, None, owner.probe)
        case = functools.partial(workload.case_of, *key)
        # These run the start of what a call's signature does, so they share its process.
        kind: Any = _SHARED_STAGES.get(owner.probe) if role == "lifecycle" else "call"
        if not kind:
            recipe = Recipe("stage", backend, case, (key, owner.probe), owner.probe)
        else:
            # Not for a user's file, which may configure PyTensor before it imports PyMC.
            imports = ("pymc",) if issubclass(key[0], PymcModel) else ()
            recipe = Recipe(kind, backend, case, key, imports=imports)
        return replace(recipe, file=key[0].path) if entry.method.process else recipe

    @staticmethod
    def _subject(entry: catalogue.Entry) -> Any:
        """The workload whose graph it has, and the parameters for that."""
        if entry.method.role == "lifecycle":
            return entry.owner._subject_of(entry.params)
        return getattr(entry.owner, "_subject", None) or entry.owner, entry.params

    def release(self) -> None:
        workload.forget_compiled()
        lifecycle.runs_of.cache_clear()
        dispatch.twins_of.cache_clear()


class PytestTests(_Discovered):
    def load(self, name: str) -> list[str]:
        """A test makes its inputs and compiles in one go."""
        return []

    def compiled(self, name: str) -> None:
        return None

    def describe(self, name: str) -> dict[str, Any]:
        entry = self._entries[name]
        return inspection._of_function(lambda: entry.owner.run(entry.params).call.function)

    def fingerprint(self, name: str) -> str:
        return self._entries[name].owner.listed["version"]

    def recipe(self, name: str) -> Recipe:
        # Once here, in place of once in each fork.
        for module in ("greenlet", "numpy.testing", "pytest"):
            importlib.import_module(module)
        entry = self._entries[name]
        start = functools.partial(unchecked.timed_call, entry.owner.case(entry.params))
        named = (each for key, each in BACKENDS.items() if key in name.lower() and not each.layer)
        measures: Any = "call" if entry.method.metric == "time" else "compile"
        return Recipe(measures, [BACKENDS["c"], *named][-1], lambda: None, name, program=start)

    def release(self) -> None:
        classes.abandon()


def _backend_of(entry: catalogue.Entry) -> Backend | None:
    method = entry.description["benchmark"].rpartition(".")[2]
    variants = {"time_gpu": CUDA_BACKENDS, "time_blas": _BLAS_BACKENDS}
    return variants.get(method.rpartition("_")[0], BACKENDS).get(entry.method.library or "")


def all_sources() -> list[Source]:
    entries = catalogue.discover()
    tests = {name: each for name, each in entries.items() if each.method.role == "test"}
    return [Classes({n: e for n, e in entries.items() if n not in tests}), PytestTests(tests)]
