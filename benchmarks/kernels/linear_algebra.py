from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, pt, pytensor, scipy, unsupported
from .base import Kernel


def _positive_definite(rng: np.random.Generator, *shape: int) -> np.ndarray:
    root = rng.normal(size=(*shape, shape[-1]))
    return root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


class Cholesky(Kernel):
    """The lower factor of a covariance matrix."""

    params = [4, 300]
    keeps = {"Cholesky"}
    skips = [unsupported.TORCH_LINEAR_ALGEBRA]

    def values(self, rng: np.random.Generator) -> Values:
        return {"covariance": _positive_definite(rng, self.n)}

    def graph(self, covariance: Any) -> Any:
        return pt.linalg.cholesky(covariance)

    def direct_numpy(self) -> Callable[..., Any]:
        # Transposed, the matrix is in LAPACK's order. The wrappers would double a small call.
        factor = scipy.linalg.lapack.dpotrf
        return lambda covariance: factor(covariance.T, lower=True)[0]


class CholeskyGradient(Cholesky):
    """The gradient of a log determinant, taken through the factor: the inverse."""

    def graph(self, covariance: Any) -> Any:
        log_determinant = 2 * pt.log(pt.diagonal(super().graph(covariance))).sum()
        gradient = pytensor.grad(log_determinant, covariance)
        # Releases differ in how they share an entry between the two triangles.
        return (gradient + gradient.T) / 2

    def direct_numpy(self) -> Callable[..., Any]:
        lapack = scipy.linalg.lapack

        def inverse(covariance: np.ndarray) -> np.ndarray:
            factor = lapack.dpotrf(covariance.T, lower=True)[0]
            root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            return root.T.dot(root)

        return inverse


class BatchedCholesky(Cholesky):
    """The factors of n 4x4 matrices: what Blockwise costs for each."""

    params = [2, 1000]
    keeps = {"Blockwise|BlockwiseWithCoreShape", "Cholesky"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"covariance": _positive_definite(rng, self.n, 4)}

    def direct_numpy(self) -> Callable[..., Any]:
        return np.linalg.cholesky


class Solve(Kernel):
    """A general linear system with one right-hand side."""

    params = [4, 300]
    keeps = {"SolveBase"}
    skips = [unsupported.TORCH_LINEAR_ALGEBRA]

    def values(self, rng: np.random.Generator) -> Values:
        return {"a": _positive_definite(rng, self.n), "b": rng.normal(size=self.n)}

    def graph(self, a: Any, b: Any) -> Any:
        return pt.linalg.solve(a, b)

    def direct_numpy(self) -> Callable[..., Any]:
        solve = scipy.linalg.lapack.dgesv
        return lambda a, b: solve(a, b)[2]


class SolveTriangular(Solve):
    """Forward substitution, as in a multivariate normal density."""

    params = [4, 1000]

    def graph(self, a: Any, b: Any) -> Any:
        return pt.linalg.solve_triangular(a, b, lower=True)

    def direct_numpy(self) -> Callable[..., Any]:
        solve = scipy.linalg.blas.dtrsv
        return lambda a, b: solve(a.T, b, trans=1)
