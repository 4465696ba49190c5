from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, pt, pytensor
from .base import LAYOUTS, Kernel


class Sum(Kernel):
    """Column sums of a matrix, as in the gradient of every broadcast."""

    params = [[8, 1000], LAYOUTS]
    param_names = ["n", "layout"]
    keeps = {"CAReduce"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": self.laid_out(rng.normal(size=(self.n, self.n)))}

    def graph(self, x: Any) -> Any:
        return x.sum(axis=0)

    def direct_numpy(self) -> Callable[..., Any]:
        return np.add.reduce


class Max(Kernel):
    """Row maxima of a matrix."""

    params = [8, 1000]
    keeps = {"CAReduce"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=(self.n, self.n))}

    def graph(self, x: Any) -> Any:
        return x.max(axis=1)

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda x: np.maximum.reduce(x, 1)


class CumulativeSum(Kernel):
    """A running sum, as in a random walk."""

    params = [16, 500_000]
    keeps = {"CumOp"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=self.n)}

    def graph(self, x: Any) -> Any:
        return pt.cumsum(x, axis=0)

    def direct_numpy(self) -> Callable[..., Any]:
        return np.add.accumulate


class Logsumexp(Kernel):
    """The log of a sum of exponentials along rows, as in a mixture."""

    params = [8, 500]
    keeps = {"CAReduce"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=(self.n, self.n))}

    def graph(self, x: Any) -> Any:
        return pt.logsumexp(x, axis=1)

    def direct_numpy(self) -> Callable[..., Any]:
        def logsumexp(x: np.ndarray) -> np.ndarray:
            top = x.max(1)
            shifted = x - top[:, None]
            return np.log(np.exp(shifted, shifted).sum(1)) + top

        return logsumexp


class LogsumexpGradient(Logsumexp):
    """Its gradient, which is a softmax."""

    keeps = {"CAReduce|Softmax"}

    def graph(self, x: Any) -> Any:
        return pytensor.grad(super().graph(x).sum(), x)

    def direct_numpy(self) -> Callable[..., Any]:
        def softmax(x: np.ndarray) -> np.ndarray:
            weights = x - x.max(1, keepdims=True)
            np.exp(weights, weights)
            weights /= weights.sum(1, keepdims=True)
            return weights

        return softmax
