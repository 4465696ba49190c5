"""What PyTensor's backends can't run, and in which releases. Workloads declare these as skips.

A crash or a wrong answer is never listed here: it is a failure, and is shown as one.
"""

import os
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Skip:
    # None stands for all of PyTensor's backends.
    backend: str | None
    reason: str
    # The release that added it.
    before: str | None = None

    def explain(self, backend: str) -> str | None:
        """The reason, if this backend lacks it on the revision being measured."""
        if self.backend not in (None, backend):
            return None
        if self.before is None:
            return self.reason
        if _numbers(os.environ.get("PYTENSOR_BENCH_VERSION", self.before)) < _numbers(self.before):
            return f"{self.reason} before {self.before}"
        return None


def _absent(what: str, before: str) -> list[Skip]:
    return [Skip(None, f"PyTensor has no {what}", before)]


def _not_in_numba(what: str, before: str) -> list[Skip]:
    return [Skip("numba", f"the Numba backend has no {what}", before)]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


TORCH_SCAN = Skip("torch", "the torch backend has no Scan")
TORCH_LINEAR_ALGEBRA = Skip("torch", "the torch backend has no Cholesky or Solve")
TORCH_RANDOM = Skip("torch", "the torch backend has no random variables")
TORCH_CONVOLUTION = Skip("torch", "the torch backend has no convolution")
JAX_SEARCHSORTED = Skip("jax", "the JAX backend has no searchsorted", before="2.27.0")
JAX_SCAN_GRADIENT = Skip("jax", "the JAX backend has no gradient of Scan", before="2.36.0")
NUMBA_SCALAR_LOOP = Skip("numba", "the Numba backend has no ScalarLoop", before="2.36.0")
JAX_SCALAR_LOOP = Skip("jax", "the JAX backend has no ScalarLoop")
TORCH_SPECIAL = Skip("torch", "the torch backend has no special functions", before="2.26.4")
TORCH_SCALAR_LOOP = Skip("torch", "the torch backend has no ScalarLoop", before="2.27.0")
CONVOLUTION = Skip(None, "PyTensor has no convolve1d", before="2.30.0")
