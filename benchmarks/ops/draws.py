from typing import Any

import numpy as np

from ..harness import WithUpdates, compat, scipy
from ..harness.api.unsupported import _not_in_numba
from .table import Inputs, Row, Rows, _Table

_N = 5000
# Chance alone moves the distribution function of that many draws this far once in 10**15 times.
_FURTHEST = 0.06


def _draws(distribution: str, *parameters: Any, size: int | None = _N, **named: Any) -> Any:
    return WithUpdates(*compat.draw(distribution, *parameters, size=size, **named))


class Draws(_Table):
    """5,000 draws from one distribution. The reference is SciPy's law, of each column."""

    is_random = True
    inputs: Inputs = {
        "mu": lambda rng: rng.uniform(-1, 1),
        "a": lambda rng: rng.uniform(2, 4),
        "b": lambda rng: rng.uniform(5, 7),
        "p": lambda rng: rng.uniform(0.2, 0.4),
        "n": lambda rng: rng.integers(10, 30),
        "mu32": lambda rng: np.float32(rng.uniform(-1, 1)),
        "sigma32": lambda rng: np.float32(rng.uniform(2, 4)),
        "shares": lambda rng: rng.dirichlet([5] * 4),
        "alpha": lambda rng: rng.uniform(1, 3, 4),
        "covariance": lambda rng: np.cov(rng.normal(size=(4, 20))),
        "items": lambda rng: np.arange(_N) + rng.integers(10**6),
    }
    rows: Rows = {
        "normal_literal": Row(lambda mu: _draws("normal", mu, 1), lambda mu: scipy.stats.norm(mu)),
        "normal_float32": Row(
            lambda mu32, sigma32: _draws("normal", mu32, sigma32), lambda *p: scipy.stats.norm(*p)
        ),
        "uniform": Row(
            lambda a, b: _draws("uniform", a, b), lambda a, b: scipy.stats.uniform(a, b - a)
        ),
        "triangular": Row(
            lambda a, b: _draws("triangular", 0.0, a, b),
            lambda a, b: scipy.stats.triang(a / b, 0, b),
        ),
        "beta": Row(lambda a, b: _draws("beta", a, b), lambda *p: scipy.stats.beta(*p)),
        "halfnormal": Row(
            lambda mu, a: _draws("halfnormal", mu, a), lambda *p: scipy.stats.halfnorm(*p)
        ),
        "lognormal": Row(
            lambda mu, p: _draws("lognormal", mu, p),
            lambda mu, sigma: scipy.stats.lognorm(sigma, 0, np.exp(mu)),
        ),
        "gamma": Row(
            lambda a, b: _draws("gamma", a, scale=b), lambda a, b: scipy.stats.gamma(a, 0, b)
        ),
        "invgamma": Row(
            lambda a, b: _draws("invgamma", a, b),
            lambda a, b: scipy.stats.invgamma(a, 0, b),
            skips=_not_in_numba("inverse gamma", "2.28.0"),
        ),
        "exponential": Row(lambda a: _draws("exponential", a), lambda a: scipy.stats.expon(0, a)),
        "weibull": Row(lambda a: _draws("weibull", a), lambda a: scipy.stats.weibull_min(a)),
        "pareto": Row(
            lambda a, b: _draws("pareto", a, b), lambda a, b: scipy.stats.pareto(a, 0, b)
        ),
        "wald": Row(
            lambda a, b: _draws("wald", a, b), lambda a, b: scipy.stats.invgauss(a / b, 0, b)
        ),
        "gumbel": Row(lambda mu, a: _draws("gumbel", mu, a), lambda *p: scipy.stats.gumbel_r(*p)),
        "logistic": Row(
            lambda mu, a: _draws("logistic", mu, a), lambda *p: scipy.stats.logistic(*p)
        ),
        "laplace": Row(lambda mu, a: _draws("laplace", mu, a), lambda *p: scipy.stats.laplace(*p)),
        "cauchy": Row(lambda mu, a: _draws("cauchy", mu, a), lambda *p: scipy.stats.cauchy(*p)),
        "t": Row(
            lambda b, mu, a: _draws("t", b, mu, a),
            lambda *p: scipy.stats.t(*p),
            skips=_not_in_numba("Student's t", "2.31.0"),
        ),
        "vonmises": Row(lambda a: _draws("vonmises", 0.0, a), lambda a: scipy.stats.vonmises(a)),
        "bernoulli": Row(lambda p: _draws("bernoulli", p), lambda p: scipy.stats.bernoulli(p)),
        "binomial": Row(lambda n, p: _draws("binomial", n, p), lambda *p: scipy.stats.binom(*p)),
        "negative_binomial": Row(
            lambda n, p: _draws("negative_binomial", n, p), lambda *p: scipy.stats.nbinom(*p)
        ),
        "poisson": Row(lambda b: _draws("poisson", b), lambda b: scipy.stats.poisson(b)),
        "geometric": Row(lambda p: _draws("geometric", p), lambda p: scipy.stats.geom(p)),
        "integers": Row(lambda n: _draws("integers", 0, n), lambda n: scipy.stats.randint(0, n)),
        "categorical": Row(
            lambda shares: _draws("categorical", shares),
            lambda shares: scipy.stats.rv_discrete(values=(range(4), shares)),
        ),
        "multinomial": Row(
            lambda n, shares: _draws("multinomial", n, shares),
            lambda *p: scipy.stats.binom(*p),
            skips=_not_in_numba("multinomial", "2.28.0"),
        ),
        "dirichlet": Row(
            lambda alpha: _draws("dirichlet", alpha), lambda a: scipy.stats.beta(a, a.sum() - a)
        ),
        "multivariate_normal": Row(
            lambda alpha, covariance: _draws("multivariate_normal", alpha, covariance),
            lambda mean, covariance: scipy.stats.norm(mean, covariance.diagonal() ** 0.5),
        ),
        "permutation": Row(
            lambda items: _draws("permutation", items, size=None),
            lambda items: scipy.stats.randint(items[0], items[0] + _N),
        ),
        "choice": Row(
            lambda items: _draws("choice", items, replace=False),
            lambda items: scipy.stats.randint(items[0], items[0] + _N),
        ),
    }

    @property
    def keeps(self) -> list[str]:  # type: ignore[override]
        return ["RandomVariable"]

    def expected(self, *inputs: np.ndarray) -> np.ndarray:
        law = super().expected(*inputs)
        return law.rvs(size=(_N, *np.shape(law.median())), random_state=0)

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        """Whether the share of draws up to each of 50 quantiles is what the law says."""
        law, draws = super().expected(*inputs), outputs[0]
        quantiles = np.sort(draws, axis=0)[:: _N // 50]
        shares = (draws[:, None] <= quantiles).mean(axis=0)
        return [np.abs(shares - law.cdf(quantiles)) < _FURTHEST]
