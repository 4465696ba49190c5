from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, WithUpdates, compat, unsupported
from .base import Kernel


class NormalDraws(Kernel):
    """Normal draws around given means, as in predictive sampling. Checked by their moments."""

    params = [100, 100_000]
    keeps = {"RandomVariable"}
    skips = [unsupported.TORCH_RANDOM]
    is_random = True

    def values(self, rng: np.random.Generator) -> Values:
        return {"mu": rng.normal(0, 100, self.n), "sigma": rng.uniform(1, 3, self.n)}

    def graph(self, mu: Any, sigma: Any) -> Any:
        return WithUpdates(*compat.draw("normal", mu, sigma))

    def expected(self, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """Not draws, but values with exactly the right moments."""
        return mu + sigma * np.resize([-1.0, 1.0], self.n)

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        mu, sigma = inputs
        z = (outputs[0] - mu) / sigma
        errors = [z.mean() * self.n**0.5, (z.std() - 1) * (2 * self.n) ** 0.5]
        # Chance alone passes seven standard errors once in 400 billion times.
        return [np.abs(errors) < 7]

    def direct_numpy(self) -> Callable[..., Any]:
        standard_normal = np.random.default_rng(0).standard_normal

        def draw(mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
            draws = standard_normal(len(mu))
            draws *= sigma
            draws += mu
            return draws

        return draw
