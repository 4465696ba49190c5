"""The source of PyTensor's own functions that link a graph, or run when it is called.

The code that PyTensor generates only calls these, so an edit to one of them does not show there.
"""

import ast
import contextlib
import cProfile
import functools
import importlib
import inspect
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from ..api.case import Case
from ..api.libraries import pytensor
from ..backends.backend import Backend


def reached(case: Case, backend: Backend, calls: bool) -> dict[str, list[str]]:
    """By name and file, without comments. Only in a new process, whose caches it switches off."""
    package = Path(inspect.getfile(importlib.import_module("pytensor"))).parent
    graph = case.symbolic()
    with _compiled_by_numba(backend) as codes:
        with cProfile.Profile() as linking:
            function = backend.compile(graph, case.workload)
        # Rewrites are left out: nearly every commit edits one, and what they did is in the graph.
        codes += [
            c for c in _run_in(linking) if Path(c.co_filename).is_relative_to(package / "link")
        ]
        if calls:
            arguments = case.copied_inputs()
            with cProfile.Profile() as calling:
                function(*arguments)
            codes += _run_in(calling)
    found = {}
    for code in codes:
        path, name = Path(code.co_filename), code.co_qualname.partition(".<locals>")[0]
        if path.is_relative_to(package) and path.suffix == ".py" and name in _definitions(path):
            found[f"{name} ({path.relative_to(package.parent)})"] = _definitions(path)[name]
    return dict(sorted(found.items()))


def _run_in(profiler: cProfile.Profile) -> list[CodeType]:
    return [entry.code for entry in profiler.getstats() if isinstance(entry.code, CodeType)]


@contextlib.contextmanager
def _compiled_by_numba(backend: Backend) -> Iterator[list[CodeType]]:
    """Python never runs these, so no profiler sees them."""
    codes: list[CodeType] = []
    if backend.name != "numba":
        yield codes
        return
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp()
    importlib.import_module("numba.core.config").reload_config()
    pytensor.config.numba__cache = False
    with importlib.import_module("numba.core.event").install_recorder("numba:compile") as recorder:
        yield codes
    codes += [event.data["dispatcher"].py_func.__code__ for _, event in recorder.buffer]


@functools.cache
def _definitions(path: Path) -> dict[str, list[str]]:
    """Each function and method. Those that share a name, as dispatches can, are joined."""
    found: dict[str, list[str]] = {}

    def visit(node: Any, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef):
                lines = ast.unparse(_without_docstrings(child)).splitlines()
                found.setdefault(prefix + child.name, []).extend(filter(None, lines))
            elif isinstance(child, ast.stmt):
                visit(
                    child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
                )

    visit(ast.parse(path.read_bytes()), "")
    return found


def _without_docstrings(function: ast.FunctionDef) -> ast.FunctionDef:
    for node in ast.walk(function):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return function
