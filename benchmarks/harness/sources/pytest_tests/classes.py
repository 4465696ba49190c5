"""A class for each test function, with the method that asv runs. Its parameter is pytest's id."""

import functools
import importlib
import json
import time
from pathlib import Path
from typing import Any

from ...api.libraries import note_versions
from ...backends.backend import BACKENDS
from .. import lifecycle, series
from ..series import Params
from . import metrics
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
    classes: dict[str, type] = {}
    for position, listed in enumerate(tests):
        kind = classes[f"Test{position}"] = _class(listed, module)
        if (metric := listed.get("metric", "time")) == "time":
            _publish(
                kind, metric, "seconds", series.Method("test", None, "pytest", _runs, kind.run)
            )
            continue
        stage = classes[f"Stage{position}"] = metrics.stage_for(kind, metric, f"Stage{position}")
        prepare = functools.partial(lifecycle.runs_of, stage, None)
        method = series.Method("test", None, "pytest", _runs, prepare, **stage._traits())
        _publish(kind, metric, stage.unit, method)
    return classes


def _class(listed: dict[str, Any], module: str) -> Any:
    about = f"{Path(listed['file']).name}::{listed['function']}, a pytest-benchmark test."
    attributes = {"listed": listed, "__module__": module, "__doc__": about}
    if listed["ids"] != [None]:
        attributes |= {"params": [listed["ids"]], "param_names": ["case"]}
    return type(listed["name"].rpartition(".")[2], (PytestTest,), attributes)


def _publish(kind: Any, metric: str, unit: str, method: series.Method) -> None:
    """asv would repeat a timed method's setup, and so the whole test, before each sample."""
    name = f"track_{metric}"
    setattr(kind, name, lambda self, *params: _samples(method.prepare(params)))
    published = series.publish(kind, name, method, kind.listed["version"])
    published.benchmark_name, published.unit = f"{kind.listed['name']}.{name}", unit


def _runs(params: Params) -> None:
    """Only running a test shows that it skips itself."""


def _samples(run: Any) -> object:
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
