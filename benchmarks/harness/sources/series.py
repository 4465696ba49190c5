"""What asv, and the worker, are told about each method: its name, version and setup."""

import functools
import inspect
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from ..api.errors import Skipped, describe, reply
from ..api.libraries import imported_versions
from ..backends.table import revision_of

# Raise this when the harness changes what every benchmark measures.
HARNESS_REVISION = 1

Params = tuple[Any, ...]


class Measurable(Protocol):
    def sample(self) -> float: ...

    def verify(self) -> None: ...

    def check(self) -> None:
        """Do the work and verify it, as cheaply as can be."""


@dataclass(frozen=True)
class Method:
    # One of backend, unwrapped, gpu, direct, instructions, lifecycle, layered, bare, cost, test.
    role: str
    library: str | None
    layer: str | None
    skip_reason: Callable[[Params], str | None]
    # Compiles on the first call for these parameters, and returns the same object afterwards.
    prepare: Callable[[Params], Measurable]
    # For a backend whose function can be called without PyTensor's wrapper.
    prepare_unwrapped: Callable[[Params], Measurable] | None = None
    # Whether the processes of two samples may share a core without disturbing the figure.
    can_overlap: bool = False
    # Whose releases can change it.
    subject: str = "pytensor"
    # The state of the compilers' caches in a life-cycle series: usual, warm or cold.
    caches: str = "usual"
    # What --metric calls it, for a series of a user's graph or of a test.
    metric: str = "time"
    # Series with different names here never share a process.
    process: str | None = None


def name_of(owner: type, method_name: str) -> str:
    """Not the module's path, so that a class can move within its group and keep its history."""
    name = vars(owner).get("_published_as", owner.__name__)
    return f"{owner.__module__.split('.')[1]}.{name}.{method_name}"


def layers(*names: str | None) -> str | None:
    return " & ".join(filter(None, names)) or None


def publish(owner: type, name: str, method: Method, revision: object) -> Any:
    """Give the class its own copy of a method, with the attributes that asv reads from it.

    A class's setup can't tell which method will be timed, so each method has a setup of its own.
    """
    # A base class may have hidden it.
    inherited = next(filter(inspect.isfunction, (vars(base).get(name) for base in owner.__mro__)))
    plain = getattr(inherited, "__wrapped__", inherited)

    def setup(*params: Any) -> None:
        if reason := method.skip_reason(params):
            raise Skipped(reason)
        method.prepare(params)

    def teardown(*params: Any) -> None:
        # After a failure, there is nothing to verify and the first reason must stand.
        if sys.exception() is None and not method.skip_reason(params):
            method.prepare(params).verify()

    own: Any = functools.wraps(plain)(reported(plain, on_success=False))
    own.method = method
    own.setup, own.teardown = reported(setup), reported(teardown)
    own.benchmark_name = name_of(owner, name)
    own.version = f"{HARNESS_REVISION}.{revision}"
    own.pretty_source = f"{vars(owner).get('_published_as', owner.__name__)}: {owner.__doc__}"
    setattr(owner, name, own)
    return own


def publish_timed(owner: type, name: str, method: Method, revision: object) -> Any:
    """For a method that runs a batch of calls. Its timer divides by their number."""
    calls_per_batch = 1

    def prepare(params: Params) -> Measurable:
        nonlocal calls_per_batch
        prepared: Any = method.prepare(params)
        calls_per_batch = prepared.batches.calls * prepared.batches._steps
        return prepared

    revision = f"{revision}{revision_of(method.library)}"
    published = publish(owner, name, replace(method, prepare=prepare), revision)
    published.timer = lambda: time.perf_counter() / calls_per_batch
    return published


def reported(step: Callable[..., Any], on_success: bool = True) -> Any:
    """Leave the outcome where the host looks for it, since asv stores no reasons."""

    def run(*arguments: Any) -> Any:
        try:
            result = step(*arguments)
        except Exception as error:
            _report(reply(error))
            if isinstance(error, NotImplementedError) and not isinstance(error, Skipped):
                # PyTensor's error for a missing dispatch, which asv would take for a skip.
                raise RuntimeError(describe(error)) from error
            raise
        if on_success and sys.exception() is None:
            _report({})
        return result

    # Spares asv the search for its source.
    vars(run)["pretty_source"] = ""
    return run


def _report(failure: dict[str, str]) -> None:
    _write(json.dumps({**failure, "versions": imported_versions()}))


# asv repeats setup and teardown between samples, where a write would disturb the next one.
@functools.lru_cache(maxsize=1)
def _write(report: str) -> None:
    if path := os.environ.get("PYTENSOR_BENCH_REPORT"):
        Path(path).write_text(report, encoding="utf-8")
