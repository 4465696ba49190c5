"""The only code that knows how to compile, block and time. Workloads import from here."""

from . import settings
from .compat import scan
from .graphs import WithUpdates
from .libraries import jax, jnp, numba, pt, pytensor, scipy, torch
from .sharing.compilers import name_symbols_apart
from .unsupported import Skip
from .workload import Values, Workload

settings.apply()
name_symbols_apart()

__all__ = [
    "Skip",
    "Values",
    "WithUpdates",
    "Workload",
    "jax",
    "jnp",
    "numba",
    "pt",
    "pytensor",
    "scan",
    "scipy",
    "torch",
]
