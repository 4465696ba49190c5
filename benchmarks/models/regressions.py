from typing import Any

import numpy as np

from ..harness import scipy, unsupported
from .base import Library, Model, normal


class EightSchools(Model):
    """The smallest hierarchical model, non-centred: nearly all of its cost is overhead."""

    dimensions = 10

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        errors = rng.uniform(9, 18, 8)
        return rng.normal(8, errors), errors

    def log_density(self, lib: Library, theta: Any) -> Any:
        effects, errors = self.data
        mean, log_spread, offsets = theta[0], theta[1], theta[2:]
        schools = mean + lib.xp.exp(log_spread) * offsets
        return normal(lib, theta).sum() + normal(lib, effects, schools, np.log(errors)).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        effects, errors = self.data
        logpdf = scipy.stats.norm.logpdf
        schools = theta[0] + np.exp(theta[1]) * theta[2:]
        return logpdf(theta).sum() + logpdf(effects, schools, errors).sum()


class Radon(Model):
    """Intercepts and slopes for 85 counties and 919 homes: indexing and its gradient."""

    counties, homes = 85, 919
    dimensions = 5 + 2 * counties

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        county = rng.integers(self.counties, size=self.homes)
        floor = rng.binomial(1, 0.2, self.homes).astype(float)
        return county, floor, rng.normal(1.5 - 0.6 * floor, 0.8)

    def log_density(self, lib: Library, theta: Any) -> Any:
        county, floor, log_radon = self.data
        intercepts = theta[0] + lib.xp.exp(theta[1]) * theta[5 : 5 + self.counties]
        slopes = theta[2] + lib.xp.exp(theta[3]) * theta[5 + self.counties :]
        predicted = intercepts[county] + slopes[county] * floor
        return normal(lib, theta).sum() + normal(lib, log_radon, predicted, theta[4]).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        county, floor, log_radon = self.data
        logpdf = scipy.stats.norm.logpdf
        effects = theta[[0, 2], None] + np.exp(theta[[1, 3], None]) * theta[5:].reshape(2, -1)
        predicted = effects[0, county] + effects[1, county] * floor
        return logpdf(theta).sum() + logpdf(log_radon, predicted, np.exp(theta[4])).sum()


class LogisticRegression(Model):
    """10,000 rows of 25 predictors: two matrix-vector products and a softplus."""

    dimensions = 25
    links_blas = True
    skips = [unsupported.TORCH_SPECIAL]

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        design = rng.normal(size=(10_000, self.dimensions))
        logits = design @ rng.normal(0, 0.3, self.dimensions)
        return design, (rng.logistic(logits) > 0).astype(float)

    def log_density(self, lib: Library, theta: Any) -> Any:
        design, outcomes = self.data
        logits = lib.xp.dot(design, theta)
        return normal(lib, theta).sum() + (logits * outcomes - lib.softplus(logits)).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        design, outcomes = self.data
        chances = scipy.special.expit(design @ theta)
        likelihood = scipy.stats.bernoulli.logpmf(outcomes, chances)
        return scipy.stats.norm.logpdf(theta).sum() + likelihood.sum()


class WideAdditive(Model):
    """A sum of many saturating terms, each with its own parameters: a wide graph of small work."""

    params = [10, 40]
    param_names = ["terms"]
    terms: int

    @property
    def dimensions(self) -> int:  # type: ignore[override]
        return 2 * self.terms + 1

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        return rng.normal(size=(self.terms, 200)), rng.normal(size=200)

    def log_density(self, lib: Library, theta: Any) -> Any:
        predictors, observed = self.data
        predicted = sum(
            theta[2 * i] * lib.xp.tanh(theta[2 * i + 1] * x) for i, x in enumerate(predictors)
        )
        return normal(lib, theta).sum() + normal(lib, observed, predicted, theta[-1]).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        predictors, observed = self.data
        logpdf = scipy.stats.norm.logpdf
        predicted = theta[:-1:2] @ np.tanh(theta[1::2, None] * predictors)
        return logpdf(theta).sum() + logpdf(observed, predicted, np.exp(theta[-1])).sum()
