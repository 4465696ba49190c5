"""The BLAS that `time_blas_c` links: the OpenBLAS in SciPy's wheel, which the era's lock pins."""

import functools
import importlib.util
import os
from pathlib import Path

from . import _platforms


@functools.cache
def library() -> Path | None:
    """It does not import SciPy, since every process lists the series."""
    scipy = importlib.util.find_spec("scipy")
    site = Path(str(scipy and scipy.origin)).parent.parent
    return _platforms.scipy_openblas(site)


@functools.cache
def flags() -> str:
    """For `blas__ldflags`. They name no folder, since PyTensor would split one at its spaces."""
    path = library()
    assert path
    os.environ["LIBRARY_PATH"] = str(path.parent)
    # This loads the library, and a module then finds it by its name.
    routines = vars(importlib.import_module("scipy.linalg.cython_blas"))["__pyx_capi__"]
    # SciPy's build puts a prefix before each name.
    renamed = (f"-D{name}_=scipy_{name}_" for name in sorted(routines) if name[0] in "sd")
    return " ".join([f"-l:{path.name}", *renamed])
