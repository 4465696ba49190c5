"""The settings that a reading relies on, each read back from the library that should obey it.

The host gives nearly all of them as variables, and a library is free to ignore a variable.
"""

import ctypes
import functools
import importlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..api import imports
from ..api.errors import Unfit, describe
from . import platforms

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
_ASYNCHRONOUS = "jax_cpu_enable_async_dispatch"
# Each links a BLAS of its own.
_WITH_BLAS = ("numpy.linalg._umath_linalg", "scipy.linalg._fblas")
_FLAG = re.compile(r"""(?:[^,'"]|'[^']*'|"[^"]*")+""")
# What it is, what the library says, and what the library should say.
_Reading = tuple[str, object, object]


def apply() -> None:
    """A call would also time JAX handing its work to another thread, and no variable stops that.

    JAX reads the option once, when it first needs a device.
    """
    imports.after("jax", lambda jax: jax.config.update(_ASYNCHRONOUS, False))


def require_variables() -> None:
    if loose := [name for name in _THREADS if os.environ.get(name) != "1"]:
        raise Unfit(
            f"threads are not fixed ({loose[0]} is not 1): "
            "run in the environment that the config names, without --python or --environment"
        )


def verify() -> None:
    """Of the libraries that have been imported, so it belongs after a call."""
    require_variables()
    readers = {"pytensor": _pytensor, "numba": _numba, "jax": _jax, "torch": _torch}
    readings = [*_process(), *_blas()]
    for name, read in readers.items():
        readings += read(sys.modules[name]) if name in sys.modules else ()
    for what, found, wanted in readings:
        if found != wanted:
            raise Unfit(f"a setting does not hold: {what} is {found}, and must be {wanted}")


def require_no_blas() -> None:
    if linked := sys.modules["pytensor"].config.blas__ldflags:
        raise Unfit(f"a setting does not hold: PyTensor links a BLAS of this machine's ({linked})")


def require_extensions() -> None:
    """Where one does not load, PyTensor runs Python in its place without a word."""
    site = Path(os.environ["PYTENSOR_BENCH_SITE"])
    for source in site.glob("pytensor/scan/*.pyx"):
        try:
            importlib.import_module(f"pytensor.scan.{source.stem}")
        except ImportError as error:
            raise Unfit(f"the build of {source.name} does not load: {describe(error)}") from None


def flags_in(text: str) -> dict[str, str]:
    """The entries of PYTENSOR_FLAGS, with their quotes. PyTensor's own parser would import it."""
    entries = (entry.partition("=") for entry in _FLAG.findall(text))
    return {name.strip(): value for name, equals, value in entries if equals}


@functools.cache
def _process() -> list[_Reading]:
    return [
        ("Python's hash randomisation", sys.flags.hash_randomization, 0),
        ("Python's no_user_site", sys.flags.no_user_site, 1),
        ("malloc's returning of large blocks", platforms.malloc_returns_blocks(), False),
    ]


def _blas() -> Iterator[_Reading]:
    for name in filter(sys.modules.__contains__, _WITH_BLAS):
        # A library's handle also finds the functions of those that it links.
        library = ctypes.CDLL(sys.modules[name].__file__)
        spellings = (f"{a}openblas_get_num_threads{b}" for a in ("", "scipy_") for b in ("", "64_"))
        for function in filter(None, (getattr(library, each, None) for each in spellings)):
            yield f"the number of threads of {name.partition('.')[0]}'s BLAS", function(), 1


def _pytensor(pytensor: Any) -> Iterator[_Reading]:
    named = shlex.split(flags_in(os.environ.get("PYTENSOR_FLAGS", "")).get("base_compiledir", ""))
    wanted = named[0] if named else Path(os.environ["PYTENSORRC"]).with_name("compiled")
    yield (
        "PyTensor's cache",
        Path(pytensor.config.base_compiledir).resolve(),
        Path(wanted).resolve(),
    )


def _numba(numba: Any) -> Iterator[_Reading]:
    yield "Numba's number of threads", numba.config.NUMBA_NUM_THREADS, 1
    yield "Numba's cache", numba.config.CACHE_DIR, os.environ["NUMBA_CACHE_DIR"]


def _jax(jax: Any) -> Iterator[_Reading]:
    options, pytensor = jax.config.values, sys.modules.get("pytensor")
    yield "JAX's asynchronous dispatch", options[_ASYNCHRONOUS], False
    yield "XLA's number of threads", max(1, platforms.threads_named("tf_XLAEigen")), 1
    # With float32, PyTensor turns it off.
    if not pytensor or pytensor.config.floatX == "float64":
        yield "JAX's use of 64 bits", options["jax_enable_x64"], True
    if folder := os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        yield "JAX's cache", options["jax_compilation_cache_dir"], folder
    if seconds := os.environ.get("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"):
        least = options["jax_persistent_cache_min_compile_time_secs"]
        yield "the shortest compile that JAX keeps", least, float(seconds)


def _torch(torch: Any) -> Iterator[_Reading]:
    yield "torch's number of threads", torch.get_num_threads(), 1
    if inductor := sys.modules.get("torch._inductor.config"):
        yield "the number of threads of torch's compiler", inductor.compile_threads, 1
    if folders := sys.modules.get("torch._inductor.runtime.cache_dir_utils"):
        yield "torch's cache", folders.cache_dir(), os.environ["TORCHINDUCTOR_CACHE_DIR"]
