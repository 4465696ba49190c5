"""Moving a worker's objects to chance places in memory.

The system moves whole pages. Within a page, one install would put each object in the same place
in every process, and that memory layout would pass for a change in the code.
"""

import ctypes
import mmap
import operator
import os
import random
from collections.abc import Callable

_SIZE_CLASSES = range(16, 513, 16)
_MOST_FRAMES = 32
_PAGES_OF_NO_GAP, _MOST_FILLERS = 2**16, 2000
_kept: list[object] = []


def shuffle() -> None:
    chance = random.Random()
    for size in _SIZE_CLASSES:
        _kept.extend([(None,) * (size // 8) for _ in range(chance.randrange(64))])
    _kept.extend([bytearray(chance.randrange(600, 5000)) for _ in range(chance.randrange(16))])


def move_mappings() -> None:
    """As the system does for a new process. Compiled code and large arrays then lie elsewhere."""

    def reserve(pages: int) -> int:
        _kept.append(block := mmap.mmap(-1, pages * mmap.PAGESIZE, mmap.MAP_PRIVATE))
        return ctypes.addressof(ctypes.c_char.from_buffer(block))

    # Linux takes the highest gap that fits, so a small module would lie alike in every fork.
    lowest = reserve(_PAGES_OF_NO_GAP)
    for pages in (256, 16, 1):
        for _ in range(_MOST_FILLERS):
            if reserve(pages) < lowest:
                break
    reserve(random.Random().randrange(1, _PAGES_OF_NO_GAP))


def on_a_moved_stack(job: Callable[[], float], frames: int | None = None) -> float:
    """Forks all have their parent's stack. A call through C makes it deeper."""
    frames = os.urandom(1)[0] % _MOST_FRAMES if frames is None else frames
    return operator.call(on_a_moved_stack, job, frames - 1) if frames else job()
