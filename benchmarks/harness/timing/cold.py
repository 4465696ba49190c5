"""Keeping the compilers cold while a graph is built, whatever its code evaluates on the way."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..api import compat, imports

_C_MACHINE = "pytensor.link.c.cvm"


@contextlib.contextmanager
def without_compilers() -> Iterator[None]:
    """Every function that PyTensor makes in the block runs in Python.

    Emptying the caches afterwards would not do, since the compilers also keep code in memory.
    """
    with contextlib.ExitStack() as stack:
        stack.callback(imports.after("pytensor", functools.partial(_divert, stack)))
        yield
    if jax := sys.modules.get("jax"):
        # The code may have handed a graph to JAX by itself.
        jax.clear_caches()
        for path in Path(os.environ["JAX_COMPILATION_CACHE_DIR"]).glob("*"):
            path.unlink()


def _divert(stack: contextlib.ExitStack, pytensor: Any) -> None:
    maker = pytensor.compile.FunctionMaker
    plain = maker.__init__

    def in_python(
        self: Any, inputs: Any, outputs: Any, mode: Any = None, *rest: Any, **named: Any
    ) -> None:
        plain(self, inputs, outputs, compat.python_mode(), *rest, **named)

    maker.__init__ = in_python
    stack.callback(setattr, maker, "__init__", plain)
    # Folding constants would compile C, and so would looking for the virtual machine in C.
    if sys.modules.setdefault(_C_MACHINE, None) is None:  # type: ignore[arg-type]
        stack.callback(sys.modules.pop, _C_MACHINE)
    stack.enter_context(pytensor.config.change_flags(cxx=""))
