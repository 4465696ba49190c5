from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, pt, pytensor, scipy, unsupported
from .base import LAYOUTS, Kernel


class FusedElementwise(Kernel):
    """A normal log density: a chain of cheap operations that should become one loop."""

    params = [[16, 500_000], LAYOUTS]
    param_names = ["n", "layout"]
    keeps = {"Elemwise"}

    def values(self, rng: np.random.Generator) -> Values:
        return {name: self.laid_out(rng.uniform(1, 2, self.n)) for name in ("x", "mu", "sigma")}

    def graph(self, x: Any, mu: Any, sigma: Any) -> Any:
        return -0.5 * ((x - mu) / sigma) ** 2 - pt.log(sigma)

    def direct_numpy(self) -> Callable[..., Any]:
        def log_density(x: np.ndarray, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
            z = x - mu
            z /= sigma
            z *= z
            z *= -0.5
            z -= np.log(sigma)
            return z

        return log_density


class Broadcast(Kernel):
    """Squared distances between all pairs of points, as in a covariance function."""

    params = [8, 700]
    keeps = {"Elemwise"}

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.normal(size=self.n) for name in "xy"}

    def graph(self, x: Any, y: Any) -> Any:
        return (x[:, None] - y) ** 2

    def direct_numpy(self) -> Callable[..., Any]:
        def distances(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            differences = x[:, None] - y
            return np.square(differences, differences)

        return distances


class GammalnGradient(Kernel):
    """The digamma function, which every Gamma, Beta and Student-t gradient needs."""

    params = [16, 100_000]
    keeps = {"Elemwise"}
    skips = [unsupported.TORCH_SPECIAL]

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.uniform(2, 20, self.n)}

    def graph(self, x: Any) -> Any:
        return pytensor.grad(pt.gammaln(x).sum(), x)

    def direct_numpy(self) -> Callable[..., Any]:
        return scipy.special.psi


class ProbitGradient(Kernel):
    """The gradient of the log of the normal distribution function, as in censoring."""

    params = [16, 100_000]
    keeps = {"Elemwise"}
    skips = [unsupported.TORCH_SPECIAL]

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=self.n)}

    def graph(self, x: Any) -> Any:
        return pytensor.grad(pt.log(pt.erfc(-x / np.sqrt(2))).sum(), x)

    def direct_numpy(self) -> Callable[..., Any]:
        erfcx, scale, height = scipy.special.erfcx, -(0.5**0.5), (2 / np.pi) ** 0.5
        return lambda x: height / erfcx(x * scale)


class GammaincGradient(Kernel):
    """The incomplete gamma function's gradient in its shape: a loop for each element."""

    params = [16, 5000]
    keeps = {"ScalarLoop"}
    skips = [
        unsupported.NUMBA_SCALAR_LOOP,
        unsupported.JAX_SCALAR_LOOP,
        unsupported.TORCH_SCALAR_LOOP,
    ]
    # PyTensor cuts its series off, and the reference is a finite difference.
    tolerance = 1e-6

    def values(self, rng: np.random.Generator) -> Values:
        return {"shape": rng.uniform(2, 5, self.n), "x": rng.uniform(1, 4, self.n)}

    def graph(self, shape: Any, x: Any) -> Any:
        return pytensor.grad(pt.gammainc(shape, x).sum(), shape)

    def expected(self, shape: np.ndarray, x: np.ndarray) -> np.ndarray:
        above, below = (scipy.special.gammainc(shape + step, x) for step in (1e-4, -1e-4))
        return (above - below) / 2e-4

    def direct_numpy(self) -> Callable[..., Any]:
        gammaln, psi = scipy.special.gammaln, scipy.special.psi

        def series(shape: np.ndarray, x: np.ndarray) -> np.ndarray:
            order, log_x = shape + 1, np.log(x)
            term, slope = np.exp(shape * log_x - x - gammaln(order)), log_x - psi(order)
            total = term * slope
            while term.max() > 1e-10:
                inverse = 1 / order
                term *= x * inverse
                slope -= inverse
                total += term * slope
                order += 1
            return total

        return series
