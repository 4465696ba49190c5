from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, gaps, jax, jnp, numba, pt, scan, torch

PARTICLES, STEPS = 2000, 300
PERSISTENCE, VARIANCE = 0.95, 0.05


class ParticleFilter(Workload):
    """A bootstrap filter for Poisson counts: a Scan whose body is real vector work.

    The noise is an input, so every implementation gives the same filtered means.
    """

    keeps = {"Scan"}
    skips = [gaps.TORCH_SCAN, gaps.JAX_SEARCHSORTED]

    def values(self, rng: np.random.Generator) -> Values:
        states = [0.0]
        for shock in rng.normal(0, VARIANCE**0.5, STEPS):
            states.append(PERSISTENCE * states[-1] + shock)
        return {
            "counts": rng.poisson(np.exp(states[1:])).astype(float),
            "shocks": rng.normal(0, VARIANCE**0.5, (STEPS, PARTICLES)),
            "uniforms": rng.uniform(size=(STEPS, PARTICLES)),
        }

    def graph(self, counts: Any, shocks: Any, uniforms: Any) -> Any:
        def step(count: Any, shock: Any, uniform: Any, particles: Any) -> tuple[Any, Any]:
            return _step(pt, pt.searchsorted, particles, count, shock, uniform)

        return scan(
            step,
            sequences=[counts, shocks, uniforms],
            outputs_info=[pt.constant(np.zeros(PARTICLES)), None],
        )[1]

    def direct_numpy(self) -> Callable[..., Any]:
        def run(*inputs: np.ndarray) -> np.ndarray:
            particles, means = np.zeros(PARTICLES), np.empty(STEPS)
            for t, row in enumerate(zip(*inputs, strict=True)):
                particles, means[t] = _step(np, _search_in_order, particles, *row)
            return means

        return run

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit(fastmath=True, error_model="numpy")
        def run(counts: np.ndarray, shocks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
            particles, means = np.zeros(PARTICLES), np.empty(STEPS)
            moved, cumulative = np.empty(PARTICLES), np.empty(PARTICLES)
            # Where to start looking for each 2,000th of the total weight, instead of bisecting.
            guide = np.empty(PARTICLES + 2, np.int64)
            for t in range(STEPS):
                total = weighted = 0.0
                for i in range(PARTICLES):
                    moved[i] = state = PERSISTENCE * particles[i] + shocks[t, i]
                    weight = np.exp(counts[t] * state - np.exp(state))
                    weighted += weight * state
                    cumulative[i] = total = total + weight
                means[t] = weighted / total
                guide[:] = 0
                for i in range(PARTICLES):
                    guide[int(cumulative[i] * (PARTICLES / total)) + 1] = i + 1
                for i in range(PARTICLES):
                    guide[i + 1] = max(guide[i], guide[i + 1])
                for i in range(PARTICLES):
                    chosen = guide[int(uniforms[t, i] * PARTICLES)]
                    while cumulative[chosen] < uniforms[t, i] * total:
                        chosen += 1
                    particles[i] = moved[chosen]
            return means

        return run

    def direct_jax(self) -> Callable[..., Any]:
        def step(particles: Any, row: Any) -> tuple[Any, Any]:
            return _step(jnp, jnp.searchsorted, particles, *row)

        return jax.jit(lambda *inputs: jax.lax.scan(step, jnp.zeros(PARTICLES), inputs)[1])

    def direct_torch(self) -> Callable[..., Any]:
        @torch.inference_mode()
        def run(*inputs: Any) -> Any:
            particles, means = torch.zeros_like(inputs[1][0]), []
            for row in zip(*inputs, strict=True):
                particles, mean = _step(torch, torch.searchsorted, particles, *row)
                means.append(mean)
            return torch.stack(means)

        return run


def _step(xp: Any, search: Any, particles: Any, *row: Any) -> tuple[Any, Any]:
    count, shock, uniform = row
    moved = PERSISTENCE * particles + shock
    weights = xp.exp(count * moved - xp.exp(moved))
    cumulative = xp.cumsum(weights, 0)
    total = cumulative[-1]
    return moved[search(cumulative, uniform * total)], xp.dot(weights, moved) / total


def _search_in_order(cumulative: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """NumPy bisects for sorted targets so much faster that it pays to sort them."""
    order = targets.argsort()
    found = np.empty_like(order)
    found[order] = cumulative.searchsorted(targets[order])
    return found
