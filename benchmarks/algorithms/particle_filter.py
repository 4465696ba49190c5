from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, numba, pt, scan, torch, unsupported

PARTICLES, STEPS = 2000, 300
PERSISTENCE, VARIANCE = 0.95, 0.05
# A guide table says where to start looking for each of this many equal shares of the weight.
_CELLS = 2 * PARTICLES


class ParticleFilter(Workload):
    """A bootstrap filter for Poisson counts: a Scan whose body is real vector work.

    The noise is an input, so every implementation gives the same filtered means.
    """

    keeps = {"Scan"}
    skips = [unsupported.TORCH_SCAN, unsupported.JAX_SEARCHSORTED]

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
                particles, means[t] = _step(np, _search_with_guide, particles, *row)
            return means

        return run

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit(fastmath=True, error_model="numpy")
        def run(counts: np.ndarray, shocks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
            particles, means = np.zeros(PARTICLES), np.empty(STEPS)
            moved, cumulative = np.empty(PARTICLES), np.empty(PARTICLES)
            guide = np.empty(_CELLS + 2, np.uint32)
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
                    guide[np.uint32(cumulative[i] * (_CELLS / total)) + 1] = i + 1
                highest = guide[0]
                for cell in range(_CELLS + 1):
                    guide[cell] = highest = max(highest, guide[cell])
                for i in range(PARTICLES):
                    target, chosen = (
                        uniforms[t, i] * total,
                        guide[np.uint32(uniforms[t, i] * _CELLS)],
                    )
                    # The first step without a branch, which would often be mispredicted.
                    chosen += cumulative[chosen] < target
                    while cumulative[chosen] < target:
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


def _search_with_guide(cumulative: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """searchsorted, which bisects only for the few targets that a table and one step miss."""
    scale = _CELLS / cumulative[-1]
    guide = np.bincount((cumulative * scale).astype(np.intp) + 1).cumsum()
    found = guide.take((targets * scale).astype(np.intp))
    found += cumulative.take(found) < targets
    [missed] = (cumulative.take(found) < targets).nonzero()
    found[missed] = cumulative.searchsorted(targets[missed])
    return found
