"""Inputs that lie the same way in memory in every process."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# JAX copies an input that is less well aligned, which makes its timings bimodal.
ALIGNMENT = 64


def aligned_copy(value: ArrayLike) -> np.ndarray:
    """A copy that starts on a 64-byte boundary. A strided view keeps its strides."""
    array = np.asarray(value)
    if array.size and (backwards := tuple(n for n, s in enumerate(array.strides) if s < 0)):
        return np.flip(aligned_copy(np.flip(array, backwards)), backwards)
    if array.size == 0:
        array = array.copy()
    extent = array.itemsize + sum(
        max(length - 1, 0) * stride
        for length, stride in zip(array.shape, array.strides, strict=True)
    )
    buffer = np.zeros(extent + ALIGNMENT, np.uint8)
    offset = -buffer.ctypes.data % ALIGNMENT
    aligned = np.ndarray(array.shape, array.dtype, buffer, offset, array.strides)
    aligned[...] = array
    return aligned


def copy_of(value: Any) -> Any:
    """Of an array, a sparse matrix, a generator or a scalar."""
    return aligned_copy(value) if isinstance(value, np.ndarray) else copy.deepcopy(value)


def is_same(one: Any, other: Any) -> bool:
    """A generator is known only by its distribution, so any two are the same."""
    if hasattr(other, "nnz"):
        one, other = (each.tocsr().sorted_indices() for each in (one, other))
        return identical(*([m.data, m.indices, m.indptr] for m in (one, other)))
    return not hasattr(other, "dtype") or (one.dtype == other.dtype and identical([one], [other]))


def identical(ones: list[np.ndarray], others: list[np.ndarray]) -> bool:
    return len(ones) == len(others) and all(
        np.array_equal(one, other, equal_nan=True) for one, other in zip(ones, others, strict=True)
    )
