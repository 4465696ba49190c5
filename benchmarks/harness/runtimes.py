"""How each array library takes its inputs, finishes its work and hands back its results."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _blas
from .errors import Rejected
from .libraries import jax, numba, pytensor, torch


class NumPy:
    """Also the rule for any library that returns NumPy arrays, which are finished when seen."""

    def start(self) -> None:
        """Set what the process needs before anything is compiled."""

    def _compiling(self) -> contextlib.AbstractContextManager[object]:
        """Settings that other series in the process must not get."""
        return contextlib.nullcontext()

    def place(self, array: np.ndarray) -> Any:
        return array

    def fetch(self, result: Any) -> np.ndarray:
        if isinstance(result, np.ndarray | np.generic):
            return np.array(result)
        kind = f"{type(result).__module__}.{type(result).__name__}"
        raise Rejected(
            f"it returned a {kind}, which this method can't block on and whose dtype it can't "
            "vouch for: return the arrays of the library that the method names"
        )

    def _narrowed(self, value: Any) -> Any:
        """In the dtype that PyTensor's backend is meant to use for it."""
        return value

    def blocking(self, call: str, result: Any) -> str:
        """The statement that makes the call and waits until its result is there."""
        return call

    def check_direct(self, function: Callable[..., Any]) -> None:
        """Refuse an implementation that no expert in the library would time."""

    def check_device(self) -> None:
        """Refuse a result that was computed on another device than the method names."""


class _Blas(NumPy):
    def _compiling(self) -> contextlib.AbstractContextManager[object]:
        return pytensor.config.change_flags(blas__ldflags=_blas.flags())


class Numba(NumPy):
    def check_direct(self, function: Callable[..., Any]) -> None:
        if not (
            numba.extending.is_jitted(function) and vars(function)["targetoptions"]["nopython"]
        ):
            raise Rejected("a direct Numba implementation must be compiled with numba.njit")


class Jax(NumPy):
    platform = "cpu"

    def place(self, array: np.ndarray) -> Any:
        return jax.device_put(array)

    def fetch(self, result: Any) -> np.ndarray:
        return np.array(result) if isinstance(result, jax.Array) else super().fetch(result)

    def _narrowed(self, value: Any) -> Any:
        # PyTensor then turns JAX's 64-bit types off, for integers too.
        if pytensor.config.floatX != "float32" or not isinstance(value, np.ndarray):
            return value
        with np.errstate(over="ignore"):
            return value.astype(jax.dtypes.canonicalize_dtype(value.dtype))

    def blocking(self, call: str, result: Any) -> str:
        if isinstance(result, jax.Array):
            return f"{call}.block_until_ready()"
        if not isinstance(result, list | tuple):
            return call
        pending = [i for i, output in enumerate(result) if isinstance(output, jax.Array)]
        waits = (f"result[{i}].block_until_ready()" for i in pending)
        return "; ".join([f"result = {call}", *waits, "del result"])

    def check_direct(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, jax.stages.Wrapped):
            raise Rejected("a direct JAX implementation must be compiled with jax.jit")

    def check_device(self) -> None:
        if jax.default_backend() != self.platform:
            raise Rejected(f"JAX ran on the {jax.default_backend()}, not on the {self.platform}")


class JaxOnCuda(Jax):
    platform = "gpu"


class Torch(NumPy):
    def place(self, array: np.ndarray) -> Any:
        return torch.from_numpy(array)

    def fetch(self, result: Any) -> np.ndarray:
        if isinstance(result, torch.Tensor):
            return np.array(result.detach().cpu().numpy())
        return super().fetch(result)


class TorchOnCuda(Torch):
    def start(self) -> None:
        torch.set_default_device("cuda")
        torch.cuda.reset_peak_memory_stats()

    def blocking(self, call: str, result: Any) -> str:
        return f"{call}; torch.cuda.synchronize()"

    def check_device(self) -> None:
        if not torch.cuda.max_memory_allocated():
            raise Rejected("torch ran on the CPU, not on the GPU")
