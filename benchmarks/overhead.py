"""What it costs to call a compiled function, apart from the work that it does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .harness import Values, WithUpdates, Workload, jax, jnp, numba, pt, pytensor, torch


class Exp(Workload):
    """exp of 1,000 zeros: so little work that the wrapper around it shows."""

    params = [False, True]
    param_names = ["trust_input"]
    keeps = {"Elemwise"}
    static_shapes = False
    tracks_unwrapped = True
    counted_params: list[bool] | None = [True]
    size = 1000

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": np.zeros(self.size)}

    def graph(self, x: Any) -> Any:
        return pt.exp(x)

    def direct_numpy(self) -> Callable[..., Any]:
        return np.exp

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit(fastmath=True)
        def exp(x: np.ndarray) -> np.ndarray:
            return np.exp(x)

        return exp

    def direct_jax(self) -> Callable[..., Any]:
        return jax.jit(jnp.exp)

    def direct_torch(self) -> Callable[..., Any]:
        return torch.exp


class LongVector(Exp):
    """exp of a million zeros: the same wrapper, where the kernel dominates."""

    params = []
    param_names = []
    counted_params = None
    size = 1_000_000


class ManyArguments(Workload):
    """Twenty short vectors in and twenty out: what the wrapper costs for each."""

    keeps = {"Elemwise": 20}
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        return {f"x{i}": rng.normal(size=4) for i in range(20)}

    def graph(self, *vectors: Any) -> Any:
        return [-x for x in vectors]

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda *vectors: [-x for x in vectors]

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit
        def negate(*vectors: np.ndarray) -> list[np.ndarray]:
            return [-x for x in vectors]

        return negate

    def direct_jax(self) -> Callable[..., Any]:
        return jax.jit(self.direct_numpy())

    def direct_torch(self) -> Callable[..., Any]:
        return lambda *vectors: torch._foreach_neg(vectors)


class Keywords(Workload):
    """Three inputs passed by name, as PyMC passes a point. The direct rows go by position."""

    keeps = {"Elemwise"}
    trust_input = False
    by_keyword = True
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.normal(size=4) for name in ("x", "scale", "shift")}

    def graph(self, x: Any, scale: Any, shift: Any) -> Any:
        return x * scale + shift

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda x, scale, shift: x * scale + shift

    def direct_numba(self) -> Callable[..., Any]:
        return numba.njit(self.direct_numpy())

    def direct_jax(self) -> Callable[..., Any]:
        return jax.jit(self.direct_numpy())

    def direct_torch(self) -> Callable[..., Any]:
        return lambda x, scale, shift: torch.addcmul(shift, x, scale)


class SharedUpdate(Workload):
    """A call that reads a shared variable and replaces it. The next answer proves the update."""

    keeps = {"Elemwise"}
    calls_to_settle = 2
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=4)}

    def graph(self, x: Any) -> Any:
        state = pytensor.shared(np.zeros(4), shape=(4,))
        return WithUpdates(state + x, {state: x * x})

    def expected(self, x: np.ndarray) -> np.ndarray:
        return x * x + x

    def direct_numpy(self) -> Callable[..., Any]:
        state = np.zeros(4)

        def step(x: np.ndarray) -> np.ndarray:
            output = state + x
            np.multiply(x, x, state)
            return output

        return step
