"""The ways to do a workload's work. A method's name, after `time_`, names one of them."""

import functools
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..api.case import Case
from ..api.work import Work
from . import c
from .backend import _BLAS_BACKENDS, BACKENDS, CUDA_BACKENDS, Backend
from .runtime import NumPy


class Implementation(ABC):
    role: ClassVar[str]
    library: str
    layer: str | None
    runtime: NumPy

    @abstractmethod
    def is_offered_by(self, workload: type[Work]) -> bool: ...

    @abstractmethod
    def build(self, case: Case) -> Callable[..., Any]: ...

    def skip_reason(self, workload: type[Work], params: Sequence[Any] = ()) -> str | None:
        return None

    def place(self, array: np.ndarray) -> Any:
        return self.runtime.place(array)


class Compiled(Implementation):
    """The function that `pytensor.function` returns, called with NumPy arrays as PyMC does."""

    role = "backend"

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.library, self.layer, self.runtime = backend.name, backend.layer, backend.runtime

    def is_offered_by(self, workload: type[Work]) -> bool:
        return self.library in (workload._backends or [self.library])

    def skip_reason(self, workload: type[Work], params: Sequence[Any] = ()) -> str | None:
        skips = workload._skips_at(params)
        return next(filter(None, (skip.explain(self.library) for skip in skips)), None)

    def build(self, case: Case) -> Callable[..., Any]:
        if self.backend not in case.functions:
            function = self.backend.compile(case.symbolic(), case.workload)
            self.backend.verify(function, case.workload)
            case.functions[self.backend] = function
        return case.functions[self.backend]

    def place(self, array: np.ndarray) -> Any:
        return array


class Unwrapped(Compiled):
    """The same function without PyTensor's wrapper, called with its own library's arrays."""

    role = "unwrapped"

    def is_offered_by(self, workload: type[Work]) -> bool:
        return workload.tracks_unwrapped

    def build(self, case: Case) -> Callable[..., Any]:
        return self.backend.unwrap(super().build(case))

    def place(self, array: np.ndarray) -> Any:
        return self.runtime.place(array)


class OnCuda(Compiled):
    role = "gpu"

    def is_offered_by(self, workload: type[Work]) -> bool:
        return bool(workload.gpu_params)

    def skip_reason(self, workload: type[Work], params: Sequence[Any] = ()) -> str | None:
        lack = None if has_cuda_device() else "no CUDA device"
        return super().skip_reason(workload, params) or lack


class _WithBlas(Compiled):
    def is_offered_by(self, workload: type[Work]) -> bool:
        return workload.links_blas

    def skip_reason(self, workload: type[Work], params: Sequence[Any] = ()) -> str | None:
        lack = None if c.blas() else "this SciPy has no OpenBLAS of its own"
        return super().skip_reason(workload, params) or lack


@dataclass
class Direct(Implementation):
    """What one of the workload's `direct_*` methods returns. PyTensor has no part in it."""

    role = "direct"
    method: str
    library: str
    layer: str | None
    runtime: NumPy

    def is_offered_by(self, workload: type[Work]) -> bool:
        return getattr(workload, self.method, None) is not None

    def build(self, case: Case) -> Callable[..., Any]:
        function = getattr(case.workload, self.method)()
        self.runtime.check_direct(function)
        return function


def named(name: str) -> Implementation:
    """`numba`, `unwrapped_numba`, `gpu_jax`, `blas_c`, `direct_numba` or `direct_ring_numba`."""
    kind, library = name.split("_")[0], name.split("_")[-1]
    if kind == "direct" and library == "numpy":
        return Direct(name, library, None, NumPy())
    if kind == "direct":
        return Direct(name, library, BACKENDS[library].layer, BACKENDS[library].runtime)
    if kind == "blas":
        return _WithBlas(_BLAS_BACKENDS[library])
    if kind == "gpu":
        return OnCuda(CUDA_BACKENDS[library])
    return (Unwrapped if kind == "unwrapped" else Compiled)(BACKENDS[library])


@functools.cache
def has_cuda_device() -> bool:
    if shutil.which("nvidia-smi") is None:
        return False
    return "GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
