"""Listing the tests. That needs PyTensor, so it is done once, and every process reads the list."""

import importlib
import re
from pathlib import Path
from typing import Any

from ...api.errors import Rejected, describe
from .files import import_root
from .session import Session
from .versions import Versions

_USUAL_PACKAGE = "tests.benchmarks."


def collect(root: str, path: str, test: str) -> dict[str, Any]:
    """The test functions that take the `benchmark` fixture, each with the ids of its cases."""
    importlib.import_module("pytensor.tensor")
    session, versions = Session(Path(root), Path(path), test), Versions()
    found: dict[tuple[Path, str], dict[str, Any]] = {}
    session.run(lambda item: True)
    for item in session.items:
        function = function_of(item)
        if (item.path, function) not in found:
            found[item.path, function] = {
                "name": _name(item.path, function),
                "root": root,
                "file": str(item.path),
                "function": function,
                "version": versions.of(item, session.files),
                "ids": [],
            }
        found[item.path, function]["ids"].append(id_of(item))
    return {
        "tests": list(found.values()),
        "is_found": session.is_found,
        "trouble": session.trouble and describe(session.trouble),
        "has_failed": isinstance(session.trouble, Rejected),
    }


def function_of(item: Any) -> str:
    """`test_dot`, or `TestBlas::test_dot`."""
    return item.nodeid.partition("::")[2].partition("[")[0]


def id_of(item: Any) -> str | None:
    return item.callspec.id if hasattr(item, "callspec") else None


def _name(file: Path, function: str) -> str:
    """By its module, so that it is the same wherever the tests lie and whichever are selected."""
    parts = file.relative_to(import_root(file)).with_suffix("").parts
    module = ".".join(re.sub(r"\W", "_", part) for part in parts).removeprefix(_USUAL_PACKAGE)
    return f"pytest.{module}.{function.replace('::', '.')}"
