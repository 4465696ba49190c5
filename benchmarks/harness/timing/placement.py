"""Keeping the place of arrays in memory from passing for a difference between two processes."""

import hashlib
import mmap
import os
import random
from pathlib import Path

import numpy as np

from ..api.arrays import ALIGNMENT, aligned_copy

# A smaller array fits in a core's own cache wherever it lies.
_LARGE_BYTES = 64 << 10
_MOST_SPACERS = 60
_chance = random.Random()
os.register_at_fork(after_in_child=_chance.seed)
_spacers: list[np.ndarray] = []


def shared_copy(array: np.ndarray, folder: Path) -> np.ndarray:
    """A copy in the same physical memory as in any other process that is given this folder.

    A process that writes to it gets pages of its own, so it can't spoil another's input.
    """
    own = aligned_copy(array)
    if own.nbytes < _LARGE_BYTES or min(own.strides) < 0:
        return own
    buffer = np.asarray(own.base)
    content = buffer[own.ctypes.data - buffer.ctypes.data :][: buffer.size - ALIGNMENT].data
    path = folder / hashlib.sha1(content).hexdigest()
    if not path.exists():
        path.write_bytes(content)
    with path.open("rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return np.ndarray(own.shape, own.dtype, pages, 0, own.strides)


def move_heap() -> None:
    """Make the next call's outputs and temporary arrays land somewhere else."""
    _spacers.clear()
    sizes = (2 ** _chance.uniform(7, 20) for _ in range(_chance.randrange(_MOST_SPACERS)))
    _spacers.extend(np.empty(int(size), np.uint8) for size in sizes)
