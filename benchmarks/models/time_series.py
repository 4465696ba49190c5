from typing import Any

import numpy as np

from ..harness import scipy, unsupported
from .base import Library, Model, normal


class StochasticVolatility(Model):
    """Student-t returns whose log scale takes a random walk of 3,000 steps: long vectors."""

    dimensions = 2 + 3000
    skips = [unsupported.TORCH_SPECIAL]

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        log_scales = rng.normal(0, 0.02, self.dimensions - 2).cumsum()
        return (np.exp(log_scales) * rng.standard_t(8, len(log_scales)),)

    def log_density(self, lib: Library, theta: Any) -> Any:
        [returns], xp = self.data, lib.xp
        log_step, freedom, log_scales = theta[0], 2 + xp.exp(theta[1]), theta[2:]
        walk = normal(lib, log_scales[1:], log_scales[:-1], log_step).sum()
        constant = lib.gammaln((freedom + 1) / 2) - lib.gammaln(freedom / 2)
        constant -= xp.log(freedom * np.pi) / 2
        tails = (freedom + 1) / 2 * xp.log1p((xp.exp(-log_scales) * returns) ** 2 / freedom)
        return normal(lib, theta[:3]).sum() + walk + (constant - log_scales - tails).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        logpdf = scipy.stats.norm.logpdf
        walk = logpdf(np.diff(theta[2:]), 0, np.exp(theta[0]))
        likelihood = scipy.stats.t.logpdf(self.data[0], 2 + np.exp(theta[1]), 0, np.exp(theta[2:]))
        return logpdf(theta[:3]).sum() + walk.sum() + likelihood.sum()


class StateSpace(Model):
    """A Kalman likelihood (4 states, 2 observed, 200 steps): a gradient through Scan."""

    states, observed, steps = 4, 2, 200
    dimensions = 2 * states + observed
    keeps = {"Scan": 2}
    skips = [unsupported.TORCH_SCAN, unsupported.JAX_SCAN_GRADIENT]

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        coupling = rng.normal(0, 0.2, (self.states, self.states))
        design = np.eye(self.observed, self.states)
        return coupling, design, rng.normal(size=(self.steps, self.observed))

    def log_density(self, lib: Library, theta: Any) -> Any:
        (coupling, design, series), xp, k = self.data, lib.xp, self.states
        transition = xp.tanh(theta[:k]) * np.eye(k) + coupling
        process_noise = xp.exp(theta[k : 2 * k]) * np.eye(k)
        noise = xp.exp(theta[2 * k :]) * np.eye(self.observed)

        def step(mean: Any, cov: Any, y: Any) -> tuple[Any, Any, Any]:
            cross = xp.dot(design, cov)
            factor = lib.cholesky(xp.dot(cross, design.T) + noise)
            surprise = lib.solve_triangular(factor, y - xp.dot(design, mean), lower=True)
            gain = lib.solve_triangular(factor, cross, lower=True).T
            mean, cov = mean + xp.dot(gain, surprise), cov - xp.dot(gain, gain.T)
            return (
                xp.dot(transition, mean),
                xp.dot(xp.dot(transition, cov), transition.T) + process_noise,
                normal(lib, surprise).sum() - xp.log(xp.diagonal(factor)).sum(),
            )

        return normal(lib, theta).sum() + lib.loop(step, [np.zeros(k), np.eye(k)], series).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        (coupling, design, series), k = self.data, self.states
        transition = np.diag(np.tanh(theta[:k])) + coupling
        process_noise, noise = np.diag(np.exp(theta[k : 2 * k])), np.diag(np.exp(theta[2 * k :]))
        mean, cov, total = np.zeros(k), np.eye(k), scipy.stats.norm.logpdf(theta).sum()
        for y in series:
            error, error_cov = y - design @ mean, design @ cov @ design.T + noise
            precision = np.linalg.inv(error_cov)
            total -= (error @ precision @ error + np.log(np.linalg.det(2 * np.pi * error_cov))) / 2
            gain = cov @ design.T @ precision
            mean = transition @ (mean + gain @ error)
            cov = transition @ (cov - gain @ design @ cov) @ transition.T + process_noise
        return total
