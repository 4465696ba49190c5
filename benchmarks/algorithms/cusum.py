from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, numba, pt, scan, torch, unsupported

LENGTH = 100
SMOOTHING, SLACK, LIMIT = 0.1, 0.5, 3.5


class Cusum(Workload):
    """An adaptive CUSUM chart: three scalar states, with their traces and the alarms."""

    keeps = {"Scan"}
    skips = [unsupported.TORCH_SCAN]
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(np.repeat([80.0, 50.0], LENGTH // 2), 20)}

    def graph(self, x: Any) -> Any:
        zero = pt.constant(0, dtype="float64")
        _, high, low = scan(
            lambda x, *state: _step(pt, state, x), sequences=[x], outputs_info=[x[0], zero, zero]
        )
        return [high, low, high > LIMIT, low > LIMIT]

    def expected(self, x: np.ndarray) -> list[np.ndarray]:
        states = [(x[0], 0.0, 0.0)]
        for value in x:
            states.append(_step(np, states[-1], value))
        _, high, low = np.transpose(states[1:])
        return [high, low, high > LIMIT, low > LIMIT]

    def direct_numpy(self) -> Callable[..., Any]:
        weights, drift = _closed_form()

        def cusum(x: np.ndarray) -> list[np.ndarray]:
            total = weights @ x
            high, low = total - drift, -total - drift
            high = (high - np.minimum.accumulate(high))[1:]
            low = (low - np.minimum.accumulate(low))[1:]
            return [high, low, high > LIMIT, low > LIMIT]

        return cusum

    def direct_numba(self) -> Callable[..., Any]:
        @numba.njit(fastmath=True)
        def cusum(x: np.ndarray) -> tuple[np.ndarray, ...]:
            highs, lows = np.empty_like(x), np.empty_like(x)
            mean, high, low = x[0], 0.0, 0.0
            for t in range(len(x)):
                mean = SMOOTHING * x[t] + (1 - SMOOTHING) * mean
                highs[t] = high = max(0.0, high + (x[t] - mean) - SLACK)
                lows[t] = low = max(0.0, low - (x[t] - mean) - SLACK)
            return highs, lows, highs > LIMIT, lows > LIMIT

        return cusum

    def direct_jax(self) -> Callable[..., Any]:
        def step(state: Any, x: Any) -> Any:
            state = _step(jnp, state, x)
            return state, state[1:]

        def cusum(x: Any) -> list[Any]:
            _, (high, low) = jax.lax.scan(step, (x[0], 0.0, 0.0), x)
            return [high, low, high > LIMIT, low > LIMIT]

        return jax.jit(cusum)

    def direct_torch(self) -> Callable[..., Any]:
        weights, drift = map(torch.from_numpy, _closed_form())
        both_weights, both_drifts = torch.cat([weights, -weights]), torch.cat([-drift, -drift])

        def cusum(x: Any) -> tuple[Any, ...]:
            sums = torch.addmv(both_drifts, both_weights, x).view(2, -1)
            sums = (sums - sums.cummin(1).values)[:, 1:]
            return *sums.unbind(), *(sums > LIMIT).unbind()

        return cusum


def _step(xp: Any, state: Any, x: Any) -> tuple[Any, Any, Any]:
    mean, high, low = state
    mean = SMOOTHING * x + (1 - SMOOTHING) * mean
    return mean, xp.maximum(0, high + (x - mean) - SLACK), xp.maximum(0, low - (x - mean) - SLACK)


def _closed_form() -> tuple[np.ndarray, np.ndarray]:
    """For libraries that can't loop quickly: a sum held at zero is a plain sum less its running
    minimum, and the plain sums of x - mean are linear in x. Returns that matrix, and the slack.
    """
    lag = np.subtract.outer(np.arange(LENGTH), np.arange(LENGTH))
    means = np.tril(SMOOTHING * (1 - SMOOTHING) ** np.abs(lag))
    means[:, 0] += (1 - SMOOTHING) ** np.arange(1, LENGTH + 1)
    sums = np.cumsum(np.eye(LENGTH) - means, axis=0)
    return np.vstack([np.zeros(LENGTH), sums]), SLACK * np.arange(LENGTH + 1)
