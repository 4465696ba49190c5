from typing import Any

import numpy as np

from ..harness import scipy, unsupported
from .base import Library, Model, normal


class GaussianProcess(Model):
    """The marginal likelihood of 200 points under Matérn 5/2: Cholesky and its gradient."""

    dimensions = 3
    keeps = {"Cholesky"}
    skips = [unsupported.TORCH_LINEAR_ALGEBRA]
    points = 200

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        x = np.sort(rng.uniform(0, 10, self.points))
        return np.abs(x[:, None] - x), rng.normal(np.sin(x), 0.3)

    def log_density(self, lib: Library, theta: Any) -> Any:
        (distances, observed), xp = self.data, lib.xp
        r = xp.exp(-theta[0]) * (np.sqrt(5) * distances)
        kernel = xp.exp(2 * theta[1]) * (1 + r + r**2 / 3) * xp.exp(-r)
        factor = lib.cholesky(kernel + xp.exp(2 * theta[2]) * np.eye(self.points))
        whitened = lib.solve_triangular(factor, observed, lower=True)
        log_determinant = xp.log(xp.diagonal(factor)).sum()
        return normal(lib, theta).sum() + normal(lib, whitened).sum() - log_determinant

    def reference_density(self, theta: np.ndarray) -> float:
        distances, observed = self.data
        length, amplitude, noise = np.exp(theta)
        scaled = np.sqrt(5) * distances / length
        kernel = amplitude**2 * np.polyval([1 / 3, 1, 1], scaled) / np.exp(scaled)
        covariance = kernel + noise**2 * np.eye(self.points)
        likelihood = scipy.stats.multivariate_normal.logpdf(observed, cov=covariance)
        return scipy.stats.norm.logpdf(theta).sum() + likelihood
