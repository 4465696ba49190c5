"""Whatever a function returns, as an array that can be compared."""

from collections.abc import Callable
from typing import Any

import numpy as np

_LARGEST_DENSE, _PROJECTIONS = 4_000_000, 4


def as_array(
    result: Any, variable: Any, fetch: Callable[[Any], np.ndarray] = np.array
) -> np.ndarray | None:
    """None for a variable that holds no numbers, such as a generator."""
    if not (dtype := getattr(variable.type, "dtype", None)):
        return None
    if hasattr(result, "todense"):
        if np.prod(result.shape, dtype=float) <= _LARGEST_DENSE:
            return np.array(result.todense())
        weights = np.random.default_rng(0).uniform(1, 9, (result.shape[1], _PROJECTIONS))
        return np.array(result @ weights.astype(result.dtype))
    if type(result) in (bool, int, float, complex):
        # It has no width of its own.
        is_same_kind = np.array(result).dtype.kind == np.dtype(dtype).kind.replace("u", "i")
        return np.array(result, dtype if is_same_kind else None)
    return fetch(result)
