"""The real cold and warm stages, made to report what was compiled instead of the time."""

import os
from pathlib import Path

from . import lifecycle, overhead
from .harness import pytensor
from .harness.sources import stages


def _entries():
    """Every backend writes a file to its cache for each thing that it had to compile."""
    compiled = Path(pytensor.config.base_compiledir)
    paths = [*compiled.rglob("*.so"), *compiled.rglob("*.nbc")]
    paths += Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc")
    paths += Path(os.environ["JAX_COMPILATION_CACHE_DIR"]).rglob("*-cache")
    return {(path, path.stat().st_mtime_ns) for path in paths}


def _count_compiled(case, backend):
    before = _entries()
    stages.compile_and_call(case, backend)
    return len(_entries() - before)


class Cold(lifecycle.ColdCompile):
    probe = staticmethod(_count_compiled)
    subjects = {"exp": (overhead.Exp, (True,))}


class Warm(lifecycle.WarmCompile):
    probe = staticmethod(_count_compiled)
    subjects = Cold.subjects
