"""JAX has arrays of its own, and returns before they are computed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..api.errors import Rejected
from ..api.libraries import jax, pytensor
from .runtime import NumPy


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
