"""Making a worker by forking one that has imported the libraries, and no PyTensor.

Both sides of a pair then have the libraries at the same addresses, so their effect cancels. Each
fork imports its own revision, and puts all that it adds in new places.
"""

import gc
import importlib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence

from ..api.errors import Unfit
from . import layout

# What PyTensor imports in any case, and what it or PyMC imports for each backend or layer.
_ALWAYS = ("scipy.linalg", "scipy.sparse", "scipy.special", "filelock", "setuptools")
_IMPORTS = {
    "numba": ("numba", "numba.extending"),
    "jax": ("jax", "jax.scipy.linalg", "jax.scipy.special"),
    "torch": ("torch", "torch._dynamo"),
    "pymc": ("numba", "scipy.stats", "pandas", "xarray", "arviz"),
}
# The libraries have read these by the time of the fork.
_READ_ON_IMPORT = ("NUMBA_", "JAX_", "TORCH", "OPENBLAS_", "OMP_", "SCIPY_")
_as_forked: list[dict[str, str]] = []


def import_libraries(needs: Sequence[str]) -> None:
    names = [name for each in needs for name in (*_ALWAYS, *_IMPORTS.get(each, ()))]
    for name in names:
        if importlib.util.find_spec(name.partition(".")[0]):
            importlib.import_module(name)
    # Or a fork's first collection would write to every page that it shares.
    gc.freeze()


def fork(files: Mapping[int, tuple[str, int]], variables: dict[str, str], folder: str) -> int:
    """`files` has the path and the mode that each descriptor gets in the fork."""
    opened = {number: os.open(*each) for number, each in files.items()}
    if not (process := os.fork()):
        for number, descriptor in opened.items():
            os.dup2(descriptor, number, os.get_inheritable(number))
        _become(variables, folder)
    for descriptor in opened.values():
        os.close(descriptor)
    # Both do it, so that the group is there whichever replies first.
    os.setpgid(process, process)
    return process


def require_same_settings() -> None:
    """The host then tries the series in a new process."""
    if _as_forked and _as_forked[0] != _settings():
        raise Unfit("a variable was set for a library that had been imported already")


def _become(variables: dict[str, str], folder: str) -> None:
    site = "PYTENSOR_BENCH_SITE"
    sys.path[sys.path.index(os.environ[site])] = variables[site]
    os.environ.update(variables)
    os.chdir(folder)
    tempfile.tempdir = None
    if numba := sys.modules.get("numba"):
        numba.core.config.reload_config()
    if "scipy.linalg" in sys.modules:
        _as_forked.append(_settings())
    layout.move_mappings()
    layout.shuffle()


def _settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(_READ_ON_IMPORT)}
