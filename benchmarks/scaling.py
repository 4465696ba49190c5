"""Graphs of any size, for how compiling scales. asv skips their names, so no call is timed."""

from typing import Any

import numpy as np

from .harness import Values, Workload, pt, pytensor


class _Wide(Workload):
    """A log density of n vectors, with a gradient for each. It fuses into Ops with many inputs."""

    param_names = ["n"]
    n: int

    def values(self, rng: np.random.Generator) -> Values:
        return {f"x{place}": rng.normal(size=10) for place in range(self.n)}

    def graph(self, *vectors: Any) -> Any:
        total = pt.add(*(pt.sin(x) * (place + 1) for place, x in enumerate(vectors)))
        density = -(total**2).sum()
        return [density, *pytensor.grad(density, list(vectors))]

    def expected(self, *vectors: np.ndarray) -> list[np.ndarray]:
        weights = np.arange(1, self.n + 1)[:, None]
        total = (np.sin(vectors) * weights).sum(0)
        return [-(total**2).sum(), *(-2 * total * weights * np.cos(vectors))]


class _Deep(Workload):
    """An unrolled loop of n steps, and the gradient through them."""

    param_names = ["n"]
    n: int

    def values(self, rng: np.random.Generator) -> Values:
        return {"start": rng.normal(size=10)}

    def graph(self, start: Any) -> Any:
        state = start
        for step in range(self.n):
            state = state + pt.cos(state) / np.float64(step + 4)
        return [state, pytensor.grad(state.sum(), start)]

    def expected(self, start: np.ndarray) -> list[np.ndarray]:
        state, slope = start, np.ones_like(start)
        for step in range(self.n):
            slope = slope * (1 - np.sin(state) / (step + 4))
            state = state + np.cos(state) / (step + 4)
        return [state, slope]
