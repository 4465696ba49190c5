"""A class for each test function, with the method that asv runs. Its parameter is pytest's id."""

import importlib
import json
import time
from pathlib import Path
from typing import Any

from .. import series
from ..backends import BACKENDS
from ..libraries import note_versions
from ..series import Params
from .run import Run, TestCase

_FEWEST_SAMPLES, _MOST_SAMPLES, _SECONDS = 3, 100, 1.0
# At most one. A paused test keeps its settings in force, which must not reach another.
_open: dict[TestCase, Run] = {}


class PytestTest:
    # What `collect` has found of it.
    listed: dict[str, Any]
    timeout = 600.0

    @classmethod
    def case(cls, params: Params) -> TestCase:
        fields = (cls.listed[name] for name in ("root", "file", "function", "version"))
        return TestCase(*fields, next(iter(params), None))  # type: ignore[call-arg]

    @classmethod
    def run(cls, params: Params) -> Run:
        if (case := cls.case(params)) not in _open:
            abandon()
            note_versions({"default backend": _default_backend()})
            _open[case] = Run(case)
        return _open[case]


def abandon() -> None:
    while _open:
        _open.popitem()[1].abandon()


def of(listing: str, module: str) -> dict[str, type]:
    tests = json.loads(Path(listing).read_bytes()) if listing else []
    return {f"Test{position}": _class(each, module) for position, each in enumerate(tests)}


def _class(listed: dict[str, Any], module: str) -> type:
    about = f"{Path(listed['file']).name}::{listed['function']}, a pytest-benchmark test."
    attributes = {"listed": listed, "__module__": module, "__doc__": about, "track_time": _track}
    if listed["ids"] != [None]:
        attributes |= {"params": [listed["ids"]], "param_names": ["case"]}
    kind: Any = type(listed["name"].rpartition(".")[2], (PytestTest,), attributes)
    method = series.Method("test", None, "pytest", lambda params: None, kind.run)
    published = series.publish(kind, "track_time", method, listed["version"])
    published.benchmark_name, published.unit = f"{listed['name']}.track_time", "seconds"
    return kind


def _track(self: PytestTest, *params: Any) -> object:
    """asv would repeat a timed method's setup, and so the whole test, before each sample."""
    run = self.run(params)
    run.prime()
    deadline = time.monotonic() + _SECONDS
    samples = [run.sample() for _ in range(run.turns or _FEWEST_SAMPLES)]
    while not run.turns and len(samples) < _MOST_SAMPLES and time.monotonic() < deadline:
        samples.append(run.sample())
    return {"samples": samples, "number": 1}


def _default_backend() -> str:
    mode = importlib.import_module("pytensor.compile.mode").get_default_mode()
    linker = type(mode.linker).__name__
    return next((name for name, each in BACKENDS.items() if each.linker == linker), linker)
