"""Which phase of compiling, and which rewrite, takes the time or the memory."""

import contextlib
import functools
import importlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from ..api.libraries import pytensor

REWRITING, LINKING, FIRST_CALL = "rewriting", "linking", "the first call"


class Phases:
    """It changes PyTensor for good, so it needs a process of its own."""

    def __init__(self, read: Callable[[], float]) -> None:
        """`read` gives a figure that only grows: the time, or the most memory so far."""
        self._read, self._is_inside = read, False
        self.costs: dict[str, float] = defaultdict(float)
        # Each without the rewrites that it runs.
        self.rewrites: dict[str, float] = defaultdict(float)
        self._in_callees = [0.0]
        maker, function = pytensor.compile.FunctionMaker, pytensor.compile.Function
        maker.__init__ = self._as_phase(REWRITING, maker.__init__)
        maker.create = self._as_phase(LINKING, maker.create)
        plain, called = function.__call__, set[Any]()
        first = self._as_phase(FIRST_CALL, plain)

        def call(own: Any, *arguments: Any, **options: Any) -> Any:
            chosen = plain if own in called else first
            called.add(own)
            return chosen(own, *arguments, **options)

        function.__call__ = call

    def watch_rewrites(self) -> None:
        basic = importlib.import_module("pytensor.graph.rewriting.basic")
        for base, method in ((basic.NodeRewriter, "transform"), (basic.GraphRewriter, "apply")):
            for kind in {each for each in _subclasses(base) if method in vars(each)}:
                setattr(kind, method, self._as_rewrite(getattr(kind, method)))

    def _as_phase(self, name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
        """What is compiled on the way, such as a loop's body, belongs to the phase that asked."""

        @functools.wraps(plain)
        def run(*arguments: Any, **options: Any) -> Any:
            with contextlib.nullcontext() if self._is_inside else self._phase(name):
                return plain(*arguments, **options)

        return run

    @contextlib.contextmanager
    def _phase(self, name: str) -> Iterator[None]:
        self._is_inside, started = True, self._read()
        try:
            yield
        finally:
            self._is_inside = False
            self.costs[name] += self._read() - started

    def _as_rewrite(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(plain)
        def run(rewriter: Any, *arguments: Any, **options: Any) -> Any:
            self._in_callees.append(0.0)
            started = self._read()
            try:
                return plain(rewriter, *arguments, **options)
            finally:
                cost = self._read() - started
                self.rewrites[_name(rewriter)] += cost - self._in_callees.pop()
                self._in_callees[-1] += cost

        return run


def _subclasses(base: Any) -> list[type]:
    return [base, *(each for own in base.__subclasses__() for each in _subclasses(own))]


def _name(rewriter: Any) -> str:
    name = getattr(rewriter, "name", None) or getattr(rewriter, "__name__", None)
    return str(name or type(rewriter).__name__)
