"""Inputs that lie the same way in memory in every process."""

import numpy as np
from numpy.typing import ArrayLike

# JAX copies an input that is less well aligned, which makes its timings bimodal.
ALIGNMENT = 64


def aligned_copy(value: ArrayLike) -> np.ndarray:
    """A copy that starts on a 64-byte boundary. A strided view keeps its strides."""
    array = np.asarray(value)
    if array.size == 0 or any(stride <= 0 for stride in array.strides):
        array = array.copy()
    extent = array.itemsize + sum(
        max(length - 1, 0) * stride
        for length, stride in zip(array.shape, array.strides, strict=True)
    )
    buffer = np.zeros(extent + ALIGNMENT, np.uint8)
    offset = -buffer.ctypes.data % ALIGNMENT
    copy = np.ndarray(array.shape, array.dtype, buffer, offset, array.strides)
    copy[...] = array
    return copy


def identical(ones: list[np.ndarray], others: list[np.ndarray]) -> bool:
    return len(ones) == len(others) and all(
        np.array_equal(one, other, equal_nan=True) for one, other in zip(ones, others, strict=True)
    )
