from typing import Any

import numpy as np

from ..harness import scipy
from .base import Library, Model, normal


class GaussianMixture(Model):
    """2,000 points from five components, with the labels summed out: logsumexp."""

    components = 5
    dimensions = 3 * components

    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        return (rng.normal(rng.choice(np.linspace(-2, 2, self.components), 2000), 0.5),)

    def log_density(self, lib: Library, theta: Any) -> Any:
        [points], k = self.data, self.components
        logits, means, log_scales = theta[:k], theta[k : 2 * k], theta[2 * k :]
        joint = logits - lib.logsumexp(logits) + normal(lib, points[:, None], means, log_scales)
        return normal(lib, theta).sum() + lib.logsumexp(joint, axis=1).sum()

    def reference_density(self, theta: np.ndarray) -> float:
        logits, means, log_scales = theta.reshape(3, -1)
        densities = scipy.stats.norm.pdf(self.data[0][:, None], means, np.exp(log_scales))
        likelihood = np.log(densities @ scipy.special.softmax(logits))
        return scipy.stats.norm.logpdf(theta).sum() + likelihood.sum()
