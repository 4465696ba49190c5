"""Models of the families that PyMC's users bring, built by PyMC itself on generated data."""

from typing import Any

import numpy as np

from .harness import pt
from .harness.api.libraries import pymc as pm
from .harness.sources.user import companions as _companions
from .harness.sources.user.models import PymcModel


class Hierarchical(PymcModel):
    """Correlated intercepts and slopes for whether 1,200 patients in 40 clinics recover."""

    def build_model(self) -> Any:
        rng = np.random.default_rng(0)
        clinic, dose = rng.integers(40, size=1200), rng.normal(size=1200)
        recovered = rng.logistic(rng.normal(size=40)[clinic] + 0.6 * dose) > 0
        with pm.Model(coords={"clinic": range(40)}) as model:
            means, spreads = pm.Normal("means", shape=2), pm.HalfNormal("spreads", shape=2)
            correlation = pm.Uniform("correlation", -1, 1)
            first, second = pm.Normal("first", dims="clinic"), pm.Normal("second", dims="clinic")
            mixed = correlation * first + pt.sqrt(1 - correlation**2) * second
            intercepts, slopes = means[0] + spreads[0] * first, means[1] + spreads[1] * mixed
            logits = intercepts[clinic] + slopes[clinic] * pm.Data("dose", dose)
            pm.Bernoulli("recovered", logit_p=logits, observed=recovered.astype(int))
        return model


class GaussianProcess(PymcModel):
    """A marginal Gaussian process on 100 points: a covariance, its Cholesky factor and solves."""

    def build_model(self) -> Any:
        rng = np.random.default_rng(0)
        places = np.sort(rng.uniform(0, 10, 100))
        with pm.Model() as model:
            length, height = pm.Gamma("length", 3, 2), pm.HalfNormal("height")
            process = pm.gp.Marginal(cov_func=height**2 * pm.gp.cov.Matern32(1, length))
            seen = rng.normal(np.sin(places), 0.2)
            process.marginal_likelihood("seen", places[:, None], seen, sigma=pm.HalfNormal("noise"))
        return model


class Mixture(PymcModel):
    """Four normal components over 1,000 values: a simplex, and a log-sum-exp for each value."""

    def build_model(self) -> Any:
        rng = np.random.default_rng(0)
        centres = np.array([-4.0, -1.0, 2.0, 6.0])
        seen = rng.normal(rng.choice(centres, 1000), 0.8)
        with pm.Model() as model:
            weights = pm.Dirichlet("weights", np.full(4, 2.0))
            means, spreads = pm.Normal("means", centres, 2), pm.LogNormal("spreads", shape=4)
            pm.NormalMixture("seen", weights, mu=means, sigma=spreads, observed=seen)
        return model


class TimeSeries(PymcModel):
    """300 daily counts whose log rate is a random walk plus an autoregression of order two."""

    def build_model(self) -> Any:
        rng = np.random.default_rng(0)
        counts = rng.poisson(np.exp(2 + rng.normal(0, 0.05, 300).cumsum()))
        with pm.Model() as model:
            spreads = pm.HalfNormal("spreads", 0.2, shape=2)
            lags = pm.Normal("lags", 0, 0.4, shape=2)
            start, rest = pm.Normal.dist(2, 1), pm.Normal.dist(0, 0.3)
            level = pm.GaussianRandomWalk("level", sigma=spreads[0], init_dist=start, shape=300)
            cycle = pm.AR("cycle", lags, spreads[1], init_dist=rest, shape=300)
            dispersion = pm.Gamma("dispersion", 4, 0.2)
            pm.NegativeBinomial("counts", pt.exp(level + cycle), dispersion, observed=counts)
        return model


class MarketingMix(PymcModel):
    """Three years of weekly sales, from five channels whose effect lingers and saturates."""

    def build_model(self) -> Any:
        rng = np.random.default_rng(0)
        spend, weeks = rng.gamma(2, 0.3, (156, 5)), np.arange(156)
        angles = 2 * np.pi * np.outer(weeks, [1, 2, 3]) / 52
        seasons = np.hstack([np.sin(angles), np.cos(angles)])
        sales = rng.normal(3 + np.tanh(spend).sum(1) + 0.4 * seasons[:, 0], 0.3)
        with pm.Model() as model:
            padded = pt.concatenate([pt.zeros((7, 5)), pm.Data("spend", spend)])
            lagged = pt.stack([padded[7 - lag : 163 - lag] for lag in range(8)])
            weights = pm.Beta("decay", 2, 3, shape=5) ** np.arange(8.0)[:, None]
            carried = (lagged * (weights / weights.sum(0))[:, None, :]).sum(0)
            saturated = pt.tanh(pm.Gamma("steepness", 3, 2, shape=5) * carried)
            media = saturated @ pm.HalfNormal("effects", 2, shape=5)
            baseline = pm.Normal("base", 3) + pt.dot(seasons, pm.Laplace("season", 0.1, 1, shape=6))
            pm.StudentT(
                "sales", 5, mu=baseline + media, sigma=pm.HalfNormal("noise"), observed=sales
            )
        return model


for _kind in (Hierarchical, GaussianProcess, Mixture, TimeSeries, MarketingMix):
    globals().update(_companions.of(_kind))
