from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, numba, pt, scan, torch, unsupported


class Fibonacci(Workload):
    """A loop whose body is one wrapping addition: what Scan costs for each step."""

    params = [10, 1000]
    param_names = ["steps"]
    steps: int
    keeps = {"Scan"}
    skips = [unsupported.TORCH_SCAN]
    tracks_unwrapped = True
    counted_params = [1000]

    def values(self, rng: np.random.Generator) -> Values:
        return {"b": rng.integers(1, 1000, dtype=np.int32)}

    def graph(self, b: Any) -> Any:
        a = pt.constant(1, dtype="int32")
        trace, _ = scan(lambda a, b: (a + b, a), outputs_info=[a, b], n_steps=self.steps)
        return trace[-1]

    def expected(self, start: np.ndarray) -> np.ndarray:
        a, b = 1, int(start)
        for _ in range(self.steps):
            a, b = a + b, a
        return np.array(a % 2**32, np.uint32).view(np.int32)

    def direct_numpy(self) -> Callable[..., Any]:
        steps, one = self.steps, np.int32(1)

        def fibonacci(start: np.ndarray) -> np.int32:
            a, b = one, start[()]
            with np.errstate(over="ignore"):
                for _ in range(steps):
                    a, b = a + b, a
            return a

        return fibonacci

    def direct_numba(self) -> Callable[..., Any]:
        steps = self.steps

        @numba.njit
        def fibonacci(start: np.ndarray) -> np.ndarray:
            a, b = np.int32(1), np.int32(start.item())
            for _ in range(steps):
                a, b = np.int32(a + b), a
            return np.array(a, np.int32)

        return fibonacci

    def direct_ring_numba(self) -> Callable[..., Any]:
        """As PyTensor generates it: each value is an array, and the state is in ring buffers."""
        steps = self.steps

        @numba.njit
        def step(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return np.asarray(np.int32(a.item() + b.item())), a

        @numba.njit
        def fibonacci(start: np.ndarray) -> np.ndarray:
            a_ring, b_ring = np.empty(2, np.int32), np.empty(2, np.int32)
            a_ring[0], b_ring[0] = 1, start.item()
            for i in range(steps):
                a, b = step(np.asarray(a_ring[i % 2]), np.asarray(b_ring[i % 2]))
                a_ring[(i + 1) % 2], b_ring[(i + 1) % 2] = a.item(), b.item()
            return np.asarray(a_ring[steps % 2])

        return fibonacci

    def time_direct_ring_numba(self, *params: Any) -> None:
        self.run_batch("direct_ring_numba", params)

    def direct_jax(self) -> Callable[..., Any]:
        def step(_: Any, state: tuple[Any, Any]) -> tuple[Any, Any]:
            a, b = state
            return a + b, a

        return jax.jit(
            lambda b: jax.lax.fori_loop(0, self.steps, step, (jnp.int32(1), b), unroll=2)[0]
        )

    def direct_torch(self) -> Callable[..., Any]:
        # TorchScript halves the cost of the loop. torch.compile would unroll all of it.
        unit = torch.jit.CompilationUnit(f"""
def fibonacci(start):
    a, b = torch.ones_like(start), start.clone()
    for _ in range({self.steps}):
        a, b = b.add_(a), a
    return a
""")
        return torch.inference_mode()(unit.fibonacci)
