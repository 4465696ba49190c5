from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, pt, pytensor, scan, scipy, unsupported
from .base import Kernel


class Autoregression(Kernel):
    """An AR(2) recursion: a Scan that looks two steps back."""

    params = [10, 5000]
    keeps = {"Scan"}
    skips = [unsupported.TORCH_SCAN]

    def values(self, rng: np.random.Generator) -> Values:
        return {"shocks": rng.normal(size=self.n), "weights": rng.uniform(0.1, 0.4, 2)}

    def graph(self, shocks: Any, weights: Any) -> Any:
        return scan(
            lambda shock, older, old, weights: weights[0] * old + weights[1] * older + shock,
            sequences=[shocks],
            outputs_info=[{"initial": pt.constant(np.zeros(2)), "taps": [-2, -1]}],
            non_sequences=[weights],
        )

    def direct_numpy(self) -> Callable[..., Any]:
        lfilter, one = scipy.signal.lfilter, np.ones(1)
        return lambda shocks, weights: lfilter(one, np.concatenate((one, -weights)), shocks)


class ScanGradient(Kernel):
    """Backpropagation through a recurrent network of 16 units."""

    params = [5, 500]
    keeps = {"Scan": 2}
    links_blas = True
    skips = [unsupported.TORCH_SCAN, unsupported.JAX_SCAN_GRADIENT]
    counted_params = [500]
    units = 16

    def values(self, rng: np.random.Generator) -> Values:
        return {
            "weights": rng.normal(0, 0.2, (self.units, self.units)),
            "drives": rng.normal(size=(self.n, self.units)),
        }

    def graph(self, weights: Any, drives: Any) -> Any:
        states = scan(
            lambda drive, state, weights: pt.tanh(pt.dot(weights, state) + drive),
            sequences=[drives],
            outputs_info=[pt.constant(np.zeros(self.units))],
            non_sequences=[weights],
        )
        return pytensor.grad(states.sum(), weights)

    def direct_numpy(self) -> Callable[..., Any]:
        def gradient(weights: np.ndarray, drives: np.ndarray) -> np.ndarray:
            states = np.zeros((len(drives) + 1, len(weights)))
            for before, drive, after in zip(states, drives, states[1:], strict=False):
                np.tanh(weights.dot(before) + drive, after)
            errors, carried = 1 - states[1:] ** 2, 1.0
            for error in errors[::-1]:
                error *= carried
                carried = error.dot(weights) + 1
            return errors.T @ states[:-1]

        return gradient


class Jacobian(Kernel):
    """`pytensor.gradient.jacobian` of one dense layer, which PyTensor builds row by row."""

    params = [4, 200]
    skips = [unsupported.TORCH_SCAN]
    keeps = {"Scan"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"weights": rng.normal(size=(self.n, self.n)) / self.n, "x": rng.normal(size=self.n)}

    def graph(self, weights: Any, x: Any) -> Any:
        return pytensor.gradient.jacobian(pt.tanh(pt.dot(weights, x)), x)

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda weights, x: (1 - np.tanh(weights.dot(x)) ** 2)[:, None] * weights
