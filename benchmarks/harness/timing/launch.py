"""Calling a function of the harness in a new interpreter."""

import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from ..api.paths import SUITE

# Appended, so that nothing beside the suite can shadow a measured package.
_CALL = """
import importlib, sys
folder, module, function, *arguments = sys.argv[1:]
sys.path.append(folder)
getattr(importlib.import_module(module), function)(*arguments)
"""


def call(
    module: str,
    function: str,
    *arguments: str,
    variables: Mapping[str, str] | None,
    first: str = "",
    **streams: Any,
) -> "subprocess.CompletedProcess[str]":
    """`first` is code that must run before the harness is imported."""
    command = [sys.executable, "-c", first + _CALL, str(SUITE.resolve().parent), module, function]
    return subprocess.run([*command, *arguments], env=variables, text=True, **streams)
