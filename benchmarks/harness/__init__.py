"""The only code that knows how to compile, block and time. Workloads import from here."""

import sys

from . import unsupported
from .compat import scan
from .graphs import WithUpdates
from .libraries import jax, jnp, numba, pt, pytensor, scipy, torch
from .unsupported import Skip
from .workload import Values, Workload

# The name under which that module was released.
gaps = sys.modules[f"{__name__}.gaps"] = unsupported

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
