"""The steps of the life cycle. Each runs in a new process, after the import."""

import resource
import sys
from pathlib import Path
from typing import Any

from . import clock, graphs
from .backends import Backend
from .case import Case
from .implementations import Compiled
from .libraries import pytensor
from .trial import Trial


def import_pytensor(case: None, backend: None) -> float:
    """The process has timed its import already, before NumPy could come in with the harness."""
    return sys.modules["__main__"].import_seconds


def build_graph(case: Case, backend: None) -> float:
    started = clock.now()
    case.symbolic()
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
    peak = _peak_bytes()
    _verify(case, backend, function)
    return peak


def _rewritten(case: Case, backend: Backend) -> tuple[Any, float]:
    """Ask for a function, so that the rewrites see what they would, and stop before the linker."""
    graph, mode = case.symbolic(), backend.mode(case.workload)
    accept = type(mode.linker).accept

    def stop(linker: Any, fgraph: Any, *rest: Any, **options: Any) -> Any:
        # Constant folding and inner graphs link functions of their own.
        if [each.name for each in fgraph.inputs] != case.names:
            return accept(linker, fgraph, *rest, **options)
        raise _Rewritten(fgraph, clock.now() - started)

    type(mode.linker).accept = stop
    started = clock.now()
    try:
        pytensor.function(graph.inputs, graph.outputs, mode=mode)
    except _Rewritten as done:
        return done.args
    raise AssertionError("pytensor.function never reached its linker")


class _Rewritten(BaseException):
    """Not an Exception, which PyTensor might catch."""


def _first_call(case: Case, backend: Backend) -> tuple[float, Any]:
    """Numba, JAX and torch compile on the first call, so the clock runs until its result."""
    graph = case.symbolic()
    started = clock.now()
    function = backend.compile(graph, case.workload)
    for output in graphs.as_list(function(*case.copied_inputs())):
        backend.runtime.fetch(output)
    return clock.now() - started, function


def _verify(case: Case, backend: Backend, function: Any) -> None:
    backend.verify(function, case.workload)
    case.functions[backend] = function
    Trial(case, Compiled(backend))


def _peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage's figure starts at the peak of the process that started this one.
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
