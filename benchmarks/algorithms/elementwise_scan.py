from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, numba, scan, torch, unsupported


class ElementwiseScan(Workload):
    """The product of two sequences, as a Scan that stays one: what reading and writing costs."""

    keeps = {"Scan"}
    excluding = ["scan_push_out_seq"]
    skips = [unsupported.TORCH_SCAN]
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.integers(-1000, 1000, 100, dtype=np.int32) for name in "ab"}

    def graph(self, a: Any, b: Any) -> Any:
        return scan(lambda x, y: x * y, sequences=[a, b])

    def direct_numpy(self) -> Callable[..., Any]:
        return np.multiply

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit
        def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            result = np.empty_like(a)
            for i in range(len(a)):
                result[i] = a[i] * b[i]
            return result

        return product

    def direct_jax(self) -> Callable[..., Any]:
        return jax.jit(jnp.multiply)

    def direct_torch(self) -> Callable[..., Any]:
        return torch.mul
