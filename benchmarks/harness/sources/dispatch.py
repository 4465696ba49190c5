"""The base class for a call through a library's dispatch, beside the same call without it."""

import functools
import importlib
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..api.errors import Rejected, Skipped
from ..timing import settings
from ..timing.batches import Batches
from . import series
from .series import Params

_ROUNDS, _FEWEST_ROUNDS, _SECONDS = 30, 5, 2.0


@dataclass(frozen=True)
class Calls:
    """Two expressions, as text, so that no call of ours stands between them and the clock."""

    layered: str
    bare: str
    variables: Mapping[str, Any]


class Layered(ABC):
    """Each parameter becomes an attribute, as in a Workload."""

    # The library whose releases change it, and the large package that it needs.
    subject: str
    layer: str | None = None
    revision = 1
    params: Sequence[Any] = []
    param_names: Sequence[str] = []

    rounds = 1
    repeat = (3, 10, 2.0)
    timeout = 600.0

    @abstractmethod
    def calls(self) -> Calls: ...

    @abstractmethod
    def verify(self, layered: Any, bare: Any) -> None:
        """`require` that the two results agree, and that the dispatch took place."""

    @classmethod
    def skip_reason(cls) -> str | None:
        return None

    def time_layered(self, *params: Any) -> None:
        twins_of(type(self), params).layered.batches.run()

    def time_bare(self, *params: Any) -> None:
        twins_of(type(self), params).bare.batches.run()

    def track_cost(self, *params: Any) -> object:
        """asv gives an interval for these samples."""
        twins, deadline = twins_of(type(self), params), time.monotonic() + _SECONDS
        samples = [twins.sample() for _ in range(_FEWEST_ROUNDS)]
        while len(samples) < _ROUNDS and time.monotonic() < deadline:
            samples.append(twins.sample())
        return {"samples": samples, "number": 1}

    def __init_subclass__(cls) -> None:
        for name in ("layered", "bare"):
            _offer_time(cls, name)
        method = _method(cls, "cost", functools.partial(twins_of, cls))
        series.publish(cls, "track_cost", method, cls.revision).unit = "seconds"


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


def private(path: str, reason: str) -> Any:
    """What `module:name.name` stands for. Only that very thing's absence is a skip."""
    module, _, names = path.partition(":")
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        is_itself = error.name and "." in error.name and f"{module}.".startswith(f"{error.name}.")
        if not is_itself:
            raise
        raise Skipped(reason) from None
    for name in filter(None, names.split(".")):
        if not hasattr(found, name):
            raise Skipped(reason)
        found = getattr(found, name)
    return found


@dataclass(frozen=True)
class _Twin:
    batches: Batches
    verify: Callable[[], None]

    def sample(self) -> float:
        return self.batches.sample()

    def check(self) -> None:
        self.verify()


class Twins:
    """Both calls of one case, verified and warm. Its own sample is their difference."""

    def __init__(self, case: Layered) -> None:
        self._case, self._calls = case, case.calls()
        self.verify()
        settings.verify()
        self.layered, self.bare = (
            _Twin(Batches(statement, self._calls.variables), self.verify)
            for statement in (self._calls.layered, self._calls.bare)
        )

    def sample(self) -> float:
        turns = random.sample([(1, self.layered), (-1, self.bare)], 2)
        return sum(sign * twin.sample() for sign, twin in turns)

    def verify(self) -> None:
        statements = self._calls.layered, self._calls.bare
        self._case.verify(*(eval(each, dict(self._calls.variables)) for each in statements))

    def check(self) -> None:
        self.verify()


@functools.cache
def twins_of(kind: type[Layered], params: Params) -> Twins:
    case = kind()
    vars(case).update(zip(kind.param_names, params, strict=True))
    return Twins(case)


def _method(
    kind: type[Layered], role: str, prepare: Callable[[Params], series.Measurable]
) -> series.Method:
    library = "torch" if kind.layer else None
    subject = getattr(kind, "subject", "")
    return series.Method(
        role, library, kind.layer, lambda _: kind.skip_reason(), prepare, subject=subject
    )


def _offer_time(kind: type[Layered], name: str) -> None:
    method = _method(kind, name, lambda params: getattr(twins_of(kind, params), name))
    series.publish_timed(kind, f"time_{name}", method, kind.revision)
