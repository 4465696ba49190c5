"""C has a virtual machine in place of a jitted function, and may link a BLAS."""

import contextlib
import functools
import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..api.libraries import pytensor
from ..timing import platforms
from .runtime import NumPy


@functools.cache
def blas() -> Path | None:
    """The OpenBLAS in SciPy's wheel, which the era's lock pins. It does not import SciPy."""
    scipy = importlib.util.find_spec("scipy")
    site = Path(str(scipy and scipy.origin)).parent.parent
    return platforms.scipy_openblas(site)


@functools.cache
def blas_flags() -> str:
    """For `blas__ldflags`. They name no folder, since PyTensor would split one at its spaces."""
    path = blas()
    assert path
    os.environ["LIBRARY_PATH"] = str(path.parent)
    # This loads the library, and a module then finds it by its name.
    routines = vars(importlib.import_module("scipy.linalg.cython_blas"))["__pyx_capi__"]
    # SciPy's build puts a prefix before each name.
    renamed = (f"-D{name}_=scipy_{name}_" for name in sorted(routines) if name[0] in "sd")
    return " ".join([f"-l:{path.name}", *renamed])


class WithBlas(NumPy):
    def compiling(self) -> contextlib.AbstractContextManager[object]:
        return pytensor.config.change_flags(blas__ldflags=blas_flags())


def virtual_machine(function: Any) -> Callable[..., Any]:
    """It reads and writes one-element lists."""
    run = function.vm
    inputs = [container.storage for container in function.input_storage]
    outputs = [container.storage for container in function.output_storage]

    def call(*values: Any) -> Any:
        for position, value in enumerate(values):
            inputs[position][0] = value
        results = run()
        # Otherwise the next call would reuse the arrays, and skip their allocation.
        for cell in outputs:
            cell[0] = None
        return results

    return call
