from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, pt, pytensor, scan

_DIRECTIONS = 16
_STEP = 1e-5


@dataclass(frozen=True)
class Library:
    """A density is written once, so that PyTensor and its JAX twin do the same work."""

    # Where exp, log, sqrt and the like have NumPy's names.
    xp: Any
    softplus: Callable[..., Any]
    gammaln: Callable[..., Any]
    logsumexp: Callable[..., Any]
    cholesky: Callable[..., Any]
    solve_triangular: Callable[..., Any]
    # (step, state, rows): the last output of each step(*state, row), whose others are its state.
    loop: Callable[..., Any]


class Model(Workload):
    """The data is generated, and is a constant of the graph as it is in PyMC."""

    dimensions: int
    tolerance = 1e-6

    @abstractmethod
    def generate(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The observed data."""

    @abstractmethod
    def log_density(self, lib: Library, theta: Any) -> Any: ...

    @abstractmethod
    def reference_density(self, theta: np.ndarray) -> float:
        """The same by SciPy's distributions, sharing no code with `log_density`."""

    @cached_property
    def data(self) -> tuple[np.ndarray, ...]:
        return self.generate(np.random.default_rng(0))

    def values(self, rng: np.random.Generator) -> Values:
        return {"theta": rng.normal(0, 0.3, self.dimensions)}

    def graph(self, theta: Any) -> Any:
        linalg = pt.linalg
        lib = Library(
            pt,
            pt.softplus,
            pt.gammaln,
            pt.logsumexp,
            linalg.cholesky,
            linalg.solve_triangular,
            _scan,
        )
        density = self.log_density(lib, theta)
        return [density, pytensor.grad(density, theta)]

    def direct_jax(self) -> Callable[..., Any]:
        special, linalg = jax.scipy.special, jax.scipy.linalg
        lib = Library(
            jnp,
            jax.nn.softplus,
            special.gammaln,
            special.logsumexp,
            jnp.linalg.cholesky,
            linalg.solve_triangular,
            _lax_scan,
        )
        return jax.jit(jax.value_and_grad(lambda theta: self.log_density(lib, theta)))

    def expected(self, theta: np.ndarray) -> list[np.ndarray]:
        """The gradient is that part of it which central differences in `_directions` reveal."""
        density = self.reference_density
        slopes = [
            (density(theta + step) - density(theta - step)) / (2 * _STEP)
            for step in _STEP * self._directions
        ]
        return [np.array(density(theta)), np.array(slopes) @ self._directions]

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        return [outputs[0], self._directions @ outputs[1]]

    @cached_property
    def _directions(self) -> np.ndarray:
        """Orthonormal rows, each of which involves every coordinate."""
        draws = np.random.default_rng(0).normal(size=(self.dimensions, _DIRECTIONS))
        return np.linalg.qr(draws)[0].T


def normal(lib: Library, x: Any, mean: Any = 0.0, log_scale: Any = 0.0) -> Any:
    """The log density of each element."""
    scale = (
        np.exp(log_scale) if isinstance(log_scale, float | np.ndarray) else lib.xp.exp(log_scale)
    )
    return -0.5 * ((x - mean) / scale) ** 2 - log_scale - 0.5 * np.log(2 * np.pi)


def _scan(step: Callable[..., Any], state: list[Any], rows: np.ndarray) -> Any:
    return scan(
        lambda row, *state: step(*state, row),
        sequences=[pt.constant(rows)],
        outputs_info=[*map(pt.as_tensor, state), None],
    )[-1]


def _lax_scan(step: Callable[..., Any], state: list[Any], rows: np.ndarray) -> Any:
    def body(state: list[Any], row: Any) -> tuple[list[Any], Any]:
        *state, term = step(*state, row)
        return state, term

    return jax.lax.scan(body, state, rows)[1]
