"""Which implementations and rewrites a revision has, and which of them a series exercises.

An implementation is one Op's code for one backend: a class's own `c_code`, or an entry in one of a
backend's tables of dispatch. It goes by the name of that class.
"""

import contextlib
import functools
import importlib
import pkgutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..api.case import Case
from ..api.work import Work
from ..backends.backend import BACKENDS, Backend
from . import inspection

# For each backend, the functions that choose an Op's code by its class.
_DISPATCH = {
    "numba": (
        "numba_funcify",
        "numba_funcify_and_cache_key",
        "numba_funcify_default_op_cache_key",
        "numba_core_rv_funcify",
    ),
    "jax": ("jax_funcify", "jax_sample_fn"),
}
# They hold no Ops, and some need other libraries or run when imported.
_NOT_IMPORTED = ("bin", "d3viz", "ipython", "misc", "link.mlx", "link.pytorch")
_GROUPS = ("rewrites", "global_rewriters", "final_rewriters", "cleanup_rewriters")
_APPLIERS = ("SequentialGraphRewriter", "SequentialNodeRewriter", "EquilibriumGraphRewriter")
_fired: set[str] = set()
_dispatched: set[type] = set()


def offered() -> dict[str, Any]:
    rewrites = sorted(_watched_rewrites())
    ops = set(_descendants(importlib.import_module("pytensor.graph.op").Op))
    found = {"c": {kind for kind in ops if _c_owner(kind) is kind}}
    for name in _DISPATCH:
        found[name] = {kind for table in _tables(name) for kind in table.registry if kind in ops}
    return {
        "ops": {name: sorted(map(_name, kinds)) for name, kinds in found.items()},
        "rewrites": rewrites,
    }


def exercised(case: Case, backend: Backend) -> dict[str, Any]:
    """It changes PyTensor for good, so nothing can be timed in the process afterwards."""
    _watched_rewrites()
    _watch_tables(backend.name)
    graph = case.symbolic()
    _fired.clear()
    _dispatched.clear()
    function = backend.compile(graph, case.workload)
    kinds: set[Any] = _dispatched - {object}
    if backend.linker == "VMLinker":
        kinds = {_c_owner(type(op)) for op in _run_in_c(function.vm)}
    return {"ops": sorted(_name(kind) for kind in kinds if kind), "rewrites": sorted(_fired)}


def _import_everything() -> None:
    left_out = tuple(f"pytensor.{name}" for name in _NOT_IMPORTED)

    def load(name: str) -> None:
        # A deprecated module warns, and one for an optional package fails.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ImportError):
            folders = getattr(importlib.import_module(name), "__path__", [])
            for module in pkgutil.iter_modules(folders, f"{name}."):
                if not module.name.startswith(left_out):
                    load(module.name)

    load("pytensor")


def _descendants(kind: Any) -> Iterator[type]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _name(kind: type) -> str:
    """With its package, since the scalar `Add` is not the sparse one."""
    return f"{kind.__module__.split('.')[1]}.{kind.__name__}"


def _c_owner(kind: type) -> type | None:
    """The class whose C it runs. The base classes' `c_code` only raises."""
    owner = next((base for base in kind.__mro__ if "c_code" in vars(base)), None)
    names = vars(owner)["c_code"].__code__.co_names if owner else ("NotImplementedError",)
    only_raises = len(names) <= 3 and {"NotImplementedError", "MethodNotDefined"} & set(names)
    return None if only_raises else owner


def _tables(backend: str) -> set[Any]:
    parts = ("basic", "random") if backend in _DISPATCH else ()
    modules = [importlib.import_module(f"pytensor.link.{backend}.dispatch.{p}") for p in parts]
    return {
        vars(each)[name] for each in modules for name in _DISPATCH[backend] if name in vars(each)
    }


@functools.cache
def _watch_tables(backend: str) -> None:
    """From now on, each entry adds its class to `_dispatched` when it is asked for code."""

    def noted(kind: type, plain: Callable[..., Any], *given: Any, **options: Any) -> Any:
        _dispatched.add(kind)
        return plain(*given, **options)

    for table in _tables(backend):
        for kind, plain in list(table.registry.items()):
            table.register(kind, functools.partial(noted, kind, plain))


def _with_inner(op: Any) -> Iterator[Any]:
    """The Op, those that it vectorises, and those of its inner graph."""
    yield op
    for wrapped in filter(None, (getattr(op, name, None) for name in ("core_op", "scalar_op"))):
        yield from _with_inner(wrapped)
    for node in getattr(getattr(op, "fgraph", None), "apply_nodes", ()):
        yield from _with_inner(node.op)


def _run_in_c(machine: Any) -> Iterator[Any]:
    """An Op that has C code can still fall back to Python, for a dtype or for lack of BLAS."""
    for node, thunk in zip(machine.nodes, machine.thunks, strict=True):
        if hasattr(thunk, "cthunk"):
            yield from _with_inner(node.op)
        elif inner := getattr(getattr(node.op, "_fn", None), "vm", None):
            yield from _run_in_c(inner) if hasattr(inner, "thunks") else ()


def _leaves(rewriter: Any) -> Iterator[Any]:
    """The rewrites that do the work, without the sequences and loops that apply them."""
    # A mode wraps its rewriter.
    rewriter = vars(rewriter).get("_rewriter", rewriter)
    members = list(rewriter) if isinstance(rewriter, Sequence) else []
    members += getattr(rewriter, "get_node_rewriters", list)()
    members += [each for name in _GROUPS for each in getattr(rewriter, name, ())]
    members += filter(None, [getattr(rewriter, "node_rewriter", None)])
    if not members and not any(kind.__name__ in _APPLIERS for kind in type(rewriter).__mro__):
        yield rewriter
    for member in members:
        yield from _leaves(member)


@functools.cache
def _watched_rewrites() -> set[str]:
    """Those of the backends' modes. From now on, each adds its name to `_fired` when it does."""
    _import_everything()
    modes = (each.mode(Work) for each in BACKENDS.values() if not each.layer)  # type: ignore[arg-type]
    leaves = {id(leaf): leaf for mode in modes for leaf in _leaves(mode.optimizer)}
    graph_class = importlib.import_module("pytensor.graph.fg").FunctionGraph
    change, running = graph_class.change_node_input, list[str]()

    def changed(*arguments: Any, **options: Any) -> Any:
        _fired.update(running[-1:])
        return change(*arguments, **options)

    def run(name: str, method: str, plain: Callable[..., Any], *given: Any, **options: Any) -> Any:
        running.append(name)
        try:
            result = plain(*given, **options)
        finally:
            running.pop()
        # A node's rewrite returns its replacements, and a graph's makes them itself.
        _fired.update([name] if method == "transform" and result else [])
        return result

    graph_class.change_node_input = changed
    names = set()
    for leaf in leaves.values():
        names.add(name := inspection.name_of(getattr(leaf, "name", None) or leaf))
        method = "transform" if hasattr(leaf, "transform") else "apply"
        vars(leaf)[method] = functools.partial(run, name, method, getattr(leaf, method))
    return names
