"""The steps of the life cycle. Each runs in a new process, after the import."""

import contextlib
import inspect
import os
import sys
import traceback
from typing import Any

from ..api import graphs
from ..api.case import Case
from ..api.errors import Rejected
from ..api.libraries import pytensor
from ..backends.backend import Backend
from ..backends.implementations import Compiled
from ..timing import clock, platforms

_TRAVERSALS = 10


def import_pytensor(case: None, backend: None) -> float:
    """The process has timed its import already, before NumPy could come in with the harness."""
    return sys.modules["__main__"].import_seconds


def build_graph(case: Case, backend: None) -> float:
    started = clock.now()
    case.symbolic()
    return clock.now() - started


def _traverse(case: Case, backend: None) -> float:
    outputs = graphs.as_list(case.symbolic().outputs)
    started = clock.now()
    for _ in range(_TRAVERSALS):
        inputs = [each for each in pytensor.graph.ancestors(outputs) if not each.owner]
        free = [each for each in inputs if not hasattr(each, "data")]
        pytensor.graph.FunctionGraph(free, outputs, clone=True).toposort()
    return clock.now() - started


def rewrite(case: Case, backend: Backend) -> float:
    return _rewritten(case, backend)[1]


def count_nodes(case: Case, backend: Backend) -> float:
    return len(graphs.all_nodes(_rewritten(case, backend)[0]))


def compile_and_call(case: Case, backend: Backend) -> float:
    seconds, function = _first_call(case, backend)
    _verify(case, backend, function)
    return seconds


def peak_memory(case: Case, backend: Backend) -> float:
    _, function = _first_call(case, backend)
    peak = platforms.peak_bytes()
    _verify(case, backend, function)
    return peak


def _rewritten(case: Case, backend: Backend) -> tuple[Any, float]:
    """Ask for a function, so that the rewrites see what they would, and stop before the linker."""
    graph = case.symbolic()
    settings = backend._options(graph, case.workload)
    kind = type(settings["mode"].linker)
    accept = kind.accept

    def stop(linker: Any, fgraph: Any, *rest: Any, **options: Any) -> Any:
        # Constant folding and inner graphs link functions of their own.
        if _makers_at_work() != 1:
            return accept(linker, fgraph, *rest, **options)
        raise _Rewritten(fgraph, clock.now() - started)

    kind.accept = stop
    started = clock.now()
    try:
        pytensor.function(graph.inputs, graph.outputs, **settings)
    except _Rewritten as done:
        return done.args
    raise AssertionError("pytensor.function never reached its linker")


def _makers_at_work() -> int:
    """How many functions are being made, if the caller's caller is making one, and else 0."""
    code = inspect.unwrap(pytensor.compile.FunctionMaker.__init__).__code__
    codes = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe(2))]
    return codes.count(code) if codes[0] is code else 0


class _Rewritten(BaseException):
    """Not an Exception, which PyTensor might catch."""


def _first_call(case: Case, backend: Backend) -> tuple[float, Any]:
    """Numba, JAX and torch compile on the first call, so the clock runs until its result."""
    graph = case.symbolic()
    started = clock.now()
    function = backend.compile(graph, case.workload)
    for output in graphs.as_list(function(*case.copied_inputs())):
        # It may be no array. Whether it is right is checked afterwards.
        with contextlib.suppress(Rejected):
            backend.runtime.fetch(output)
    return clock.now() - started, function


def _verify(case: Case, backend: Backend, function: Any) -> None:
    if not _is_being_explained():
        backend.verify(function, case.workload)
        case.functions[backend] = function
        case.workload._trial_class(case, Compiled(backend))  # type: ignore[attr-defined]


def _is_being_explained() -> bool:
    """If so, the guards' own work would be taken for part of the stage."""
    return "PYTENSOR_BENCH_PROFILE" in os.environ
