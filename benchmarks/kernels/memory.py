from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, pt, pytensor
from .base import Kernel


class Gather(Kernel):
    """Each row's group effect, picked from 100 groups."""

    params = [16, 500_000]
    keeps = {"AdvancedSubtensor|AdvancedSubtensor1"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"effects": rng.normal(size=100), "groups": rng.integers(100, size=self.n)}

    def graph(self, effects: Any, groups: Any) -> Any:
        return effects[groups]

    def direct_numpy(self) -> Callable[..., Any]:
        return np.ndarray.take


class GatherGradient(Gather):
    """Its gradient, which adds each row's error to its group."""

    keeps = {"AdvancedIncSubtensor|AdvancedIncSubtensor1"}

    def values(self, rng: np.random.Generator) -> Values:
        return super().values(rng) | {"errors": rng.normal(size=self.n)}

    def graph(self, effects: Any, groups: Any, errors: Any = None) -> Any:
        return pytensor.grad((effects[groups] * errors).sum(), effects)

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda effects, groups, errors: np.bincount(groups, errors, len(effects))


class SetSlice(Kernel):
    """A copy of a matrix with every other row replaced."""

    params = [8, 700]
    keeps = {"IncSubtensor"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=(self.n, self.n)), "row": rng.normal(size=self.n)}

    def graph(self, x: Any, row: Any) -> Any:
        return pt.set_subtensor(x[::2], row)

    def direct_numpy(self) -> Callable[..., Any]:
        def replace(x: np.ndarray, row: np.ndarray) -> np.ndarray:
            result = x.copy()
            result[::2] = row
            return result

        return replace


class Join(Kernel):
    """Five vectors joined into one, as the parts of a gradient are."""

    params = [4, 100_000]
    keeps = {"Join"}

    def values(self, rng: np.random.Generator) -> Values:
        return {name: rng.normal(size=self.n) for name in "abcde"}

    def graph(self, *parts: Any) -> Any:
        return pt.concatenate(parts)

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda *parts: np.concatenate(parts)


class Reshape(Kernel):
    """A transposed matrix flattened: a reshape that has to copy."""

    params = [8, 700]
    keeps = {"Reshape|JoinDims"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(size=(self.n, self.n))}

    def graph(self, x: Any) -> Any:
        return x.T.reshape((self.n * self.n,))

    def direct_numpy(self) -> Callable[..., Any]:
        return lambda x: x.ravel("F")


class Allocate(Kernel):
    """A new matrix, filled with copies of a row."""

    params = [8, 700]
    keeps = {"Alloc"}

    def values(self, rng: np.random.Generator) -> Values:
        return {"row": rng.normal(size=self.n)}

    def graph(self, row: Any) -> Any:
        return pt.alloc(row, self.n, self.n)

    def direct_numpy(self) -> Callable[..., Any]:
        n = self.n
        return lambda row: row[None].repeat(n, 0)
