"""Where a call's time goes, by cProfile, by PyTensor's own profiler and by Numba's counters."""

import cProfile
import importlib
import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..api.case import Case
from ..api.libraries import pytensor
from ..backends.backend import Backend
from .inspection import name_of

_OP_CALLS = 20


def by_function(work: Callable[[], object], calls: int) -> dict[str, Any]:
    """`work` makes that many calls, and the figures are for one."""
    profiler = cProfile.Profile()
    profiler.runcall(work)
    return functions_in(profiler, calls)


def functions_in(profiler: cProfile.Profile, calls: int) -> dict[str, Any]:
    """By name and not by file or line, so that a function which has moved is still the same."""
    functions: dict[str, Any] = {}
    entry: Any
    for entry in profiler.getstats():
        figures = functions.setdefault(
            _name(entry.code),
            {"file": _file(entry.code), "calls": 0, "own": 0, "total": 0, "callees": Counter()},
        )
        figures["calls"] += entry.callcount / calls
        figures["own"] += entry.inlinetime / calls
        figures["total"] += entry.totaltime / calls
        for callee in entry.calls or ():
            figures["callees"][_name(callee.code)] += callee.totaltime / calls
    return functions


def by_op(case: Case, backend: Backend) -> dict[str, float]:
    """Each Op's share of the Ops' time. The other backends run the graph as one function."""
    if backend.linker != "VMLinker":
        return {}
    graph = case.symbolic()
    options = backend._options(graph, case.workload)
    with backend.runtime.compiling():
        function = pytensor.function(graph.inputs, graph.outputs, profile=True, **options)
    arguments = case.copied_inputs()
    # In its first call an Op may compile an inner graph or import a library.
    function(*arguments)
    function.profile.apply_time.clear()
    for _ in range(_OP_CALLS):
        function(*arguments)
    seconds: Counter[str] = Counter()
    for (_, node), spent in function.profile.apply_time.items():
        seconds[re.split(r"[{(]", name_of(node.op))[0]] += spent
    return {name: spent / sum(seconds.values()) for name, spent in seconds.items() if spent}


def allocations(work: Callable[[], object], calls: int) -> float | None:
    """Of arrays, by compiled Numba code, which no profiler of Python can see into."""
    if "numba" not in sys.modules:
        return None
    counters = importlib.import_module("numba.core.runtime._nrt_python")
    counters.memsys_enable_stats()
    try:
        before = counters.memsys_get_stats_alloc()
        work()
        return (counters.memsys_get_stats_alloc() - before) / calls
    finally:
        counters.memsys_disable_stats()


def _name(code: Any) -> str:
    if isinstance(code, str):
        return re.sub(r" (object )?at 0x[0-9a-f]+", "", code)
    if code.co_name == "<module>":
        return f"import {_file(code)}"
    return re.sub(r"_?[0-9a-f]{32,}", "", code.co_qualname.replace(".<locals>", ""))


def _file(code: Any) -> str:
    path = "" if isinstance(code, str) else code.co_filename
    found = re.search(r".*/(?:site|site-packages|python3\.\d+)/(.+)", path)
    return found[1] if found else "benchmarks" if "/harness/" in path else ""
