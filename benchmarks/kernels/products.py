from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, compat, pt, unsupported
from .base import LAYOUTS, Kernel


class MatrixProduct(Kernel):
    """The product of two square matrices."""

    params = [4, 256]
    keeps = {"Dot|Dot22|Gemm"}
    links_blas = True

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.normal(size=(self.n, self.n)) for name in "ab"}

    def graph(self, a: Any, b: Any) -> Any:
        return a @ b

    def direct_numpy(self) -> Callable[..., Any]:
        return np.ndarray.dot


class MatrixVector(Kernel):
    """A design matrix times coefficients, plus an offset."""

    params = [[8, 1000], LAYOUTS]
    param_names = ["n", "layout"]
    keeps = {"Dot|Gemv"}
    links_blas = True

    def values(self, rng: np.random.Generator) -> Values:
        vectors = {name: rng.normal(size=self.n) for name in ("x", "offset")}
        return {"a": self.laid_out(rng.normal(size=(self.n, self.n))), **vectors}

    def graph(self, a: Any, x: Any, offset: Any) -> Any:
        return pt.dot(a, x) + offset

    def direct_numpy(self) -> Callable[..., Any]:
        if self.layout == "strided":
            # BLAS would need a copy of the matrix.
            return lambda a, x, offset: np.einsum("ij,j", a, x) + offset
        return lambda a, x, offset: a.dot(x) + offset


class BatchedProduct(Kernel):
    """Products of n pairs of 8x8 matrices."""

    params = [2, 2000]
    keeps = {"Dot|BatchedDot"}
    links_blas = True

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.normal(size=(self.n, 8, 8)) for name in "ab"}

    def graph(self, a: Any, b: Any) -> Any:
        return a @ b

    def direct_numpy(self) -> Callable[..., Any]:
        return np.matmul


class Convolution(Kernel):
    """A signal convolved with 12 weights, as in an adstock transformation."""

    params = [24, 100_000]
    keeps = {"Convolve1d|Conv1d"}
    skips = [unsupported.CONVOLUTION, unsupported.TORCH_CONVOLUTION]

    def values(self, rng: np.random.Generator) -> Values:
        return {"signal": rng.normal(size=self.n), "weights": rng.uniform(size=12)}

    def graph(self, signal: Any, weights: Any) -> Any:
        return compat.convolve(signal, weights)

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda signal, weights: np.convolve(signal, weights, "valid")
