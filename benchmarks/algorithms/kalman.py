from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, numba, pt, scan, torch, unsupported

STEPS = 500


class KalmanFilter(Workload):
    """A Kalman filter on 1x1 matrices: what many tiny matrix operations cost inside a Scan.

    The shapes are static, so PyTensor may use scalar arithmetic, as the direct rows do.
    """

    keeps = {"Scan"}
    skips = [unsupported.TORCH_SCAN]
    counted_params = []

    def values(self, rng: np.random.Generator) -> Values:
        matrices = {"F": 1.0, "H": 1.0, "Q": 0.01, "R": 0.1, "P0": 1.0}
        return {"y": rng.normal(1, 0.4, (STEPS, 1))} | {
            name: np.full((1, 1), value) for name, value in matrices.items()
        }

    def graph(self, y: Any, F: Any, H: Any, Q: Any, R: Any, P0: Any) -> Any:
        def step(y: Any, mean: Any, cov: Any, F: Any, H: Any, Q: Any, R: Any) -> list[Any]:
            predicted, predicted_cov = F @ mean, F @ cov @ F.T + Q
            gain = predicted_cov @ H.T @ pt.linalg.inv(H @ predicted_cov @ H.T + R)
            mean = pt.specify_shape(predicted + gain @ (y - H @ predicted), (1,))
            cov = pt.specify_shape(predicted_cov - gain @ H @ predicted_cov, (1, 1))
            return [predicted, predicted_cov, mean, cov]

        return scan(
            step,
            sequences=[y],
            outputs_info=[None, None, pt.constant(np.zeros(1)), P0],
            non_sequences=[F, H, Q, R],
        )

    def expected(self, y: np.ndarray, *matrices: np.ndarray) -> list[np.ndarray]:
        F, H, Q, R, cov = matrices
        mean, rows = np.zeros(1), []
        for observed in y:
            predicted, predicted_cov = F @ mean, F @ cov @ F.T + Q
            gain = np.linalg.solve(H @ predicted_cov @ H.T + R, H @ predicted_cov).T
            mean = predicted + gain @ (observed - H @ predicted)
            cov = (np.eye(1) - gain @ H) @ predicted_cov
            rows.append((predicted, predicted_cov, mean, cov))
        return [np.array(trace) for trace in zip(*rows, strict=True)]

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda *inputs: _filter_by_doubling(np, *inputs)

    def direct_numba(self) -> Callable[..., Any]:
        step = numba.njit(_step, fastmath=True, error_model="numpy")

        @numba.njit(fastmath=True)
        def kalman(y: Any, F: Any, H: Any, Q: Any, R: Any, P0: Any) -> tuple[np.ndarray, ...]:
            means, covs = np.empty((2, STEPS, 1)), np.empty((2, STEPS, 1, 1))
            model, mean, cov = (F[0, 0], H[0, 0], Q[0, 0], R[0, 0]), 0.0, P0[0, 0]
            for t in range(STEPS):
                means[0, t, 0], covs[0, t, 0, 0], mean, cov = step(model, mean, cov, y[t, 0])
                means[1, t, 0], covs[1, t, 0, 0] = mean, cov
            return means[0], covs[0], means[1], covs[1]

        return kalman

    def direct_jax(self) -> Callable[..., Any]:
        def kalman(y: Any, *matrices: Any) -> list[Any]:
            *model, first_cov = (matrix[0, 0] for matrix in matrices)

            def step(state: Any, y: Any) -> Any:
                row = _step(model, state[0], state[1], y)
                return row[2:], row

            return _shaped(*jax.lax.scan(step, (0.0, first_cov), y[:, 0])[1])

        return jax.jit(kalman)

    def direct_torch(self) -> Callable[..., Any]:
        return torch.inference_mode()(lambda *inputs: _filter_by_doubling(torch, *inputs))


def _step(model: Any, mean: Any, cov: Any, y: Any) -> tuple[Any, ...]:
    f, h, q, r = model
    predicted, predicted_cov = f * mean, f * f * cov + q
    gain = predicted_cov * h / (h * h * predicted_cov + r)
    return predicted, predicted_cov, predicted + gain * (y - h * predicted), gain * r / h


def _filter_by_doubling(xp: Any, y: Any, *matrices: Any) -> list[Any]:
    """A parallel prefix, for libraries that can't loop quickly: nine rounds instead of 500."""
    f, h, q, r, first_cov = (matrix.item() for matrix in matrices)
    # A step maps the variance by a Möbius transformation, and those compose as 2x2 matrices.
    step = xp.asarray([[r * f * f, r * q], [h * h * f * f, h * h * q + r]], dtype=y.dtype)
    fractions = xp.asarray([[first_cov], [1.0]], dtype=y.dtype)
    while fractions.shape[1] <= STEPS:
        fractions = xp.hstack([fractions, step @ fractions])
        step = step @ step
        step /= step.sum()
    covs = fractions[0, : STEPS + 1] / fractions[1, : STEPS + 1]
    gains = covs[1:] * (h / r)
    # And it maps the mean by m -> decay * m + gain * y.
    decays, means, shift = f - (f * h) * gains, gains * y[:, 0], 1
    while shift < STEPS:
        means[shift:] += decays[shift:] * means[:-shift]
        decays[shift:] = decays[shift:] * decays[:-shift]
        shift *= 2
    predicted = xp.zeros_like(means)
    predicted[1:] = f * means[:-1]
    return _shaped(predicted, f * f * covs[:-1] + q, means, covs[1:])


def _shaped(predicted: Any, predicted_covs: Any, means: Any, covs: Any) -> list[Any]:
    return [predicted[:, None], predicted_covs[:, None, None], means[:, None], covs[:, None, None]]
