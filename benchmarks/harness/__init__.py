"""The only code that knows how to compile, block and time. Workloads import from here."""

from .api import compat, unsupported
from .api.compat import scan
from .api.graphs import WithUpdates
from .api.libraries import jax, jnp, numba, pt, pytensor, scipy, torch
from .api.unsupported import Skip
from .sharing.compilers import name_symbols_apart
from .sources.workload import Values, Workload
from .timing import settings

settings.apply()
name_symbols_apart()

__all__ = [
    "Skip",
    "Values",
    "WithUpdates",
    "Workload",
    "compat",
    "jax",
    "jnp",
    "numba",
    "pt",
    "pytensor",
    "scan",
    "scipy",
    "torch",
    "unsupported",
]
