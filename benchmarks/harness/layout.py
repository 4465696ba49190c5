"""Moving a worker's objects to chance places in memory.

The system moves whole pages. Within a page, one install would put each object in the same place
in every process, and that memory layout would pass for a change in the code.
"""

import mmap
import operator
import os
import random
from collections.abc import Callable

_SIZE_CLASSES = range(16, 513, 16)
_MOST_FRAMES = 32
_kept: list[object] = []


def shuffle() -> None:
    chance = random.Random()
    for size in _SIZE_CLASSES:
        _kept.extend([(None,) * (size // 8) for _ in range(chance.randrange(64))])
    _kept.extend([bytearray(chance.randrange(600, 5000)) for _ in range(chance.randrange(16))])


def move_mappings() -> None:
    """As the system does for a new process. Compiled code and large arrays then lie elsewhere."""
    chance = random.Random()
    # The small ones fill gaps, into which the next mappings would otherwise fall.
    for most_pages in (4, 64, 1024, 2**18):
        sizes = (chance.randrange(1, most_pages) * mmap.PAGESIZE for _ in range(4))
        _kept.extend(mmap.mmap(-1, size, mmap.MAP_PRIVATE, prot=0) for size in sizes)


def on_a_moved_stack(job: Callable[[], float], frames: int | None = None) -> float:
    """Forks all have their parent's stack. A call through C makes it deeper."""
    frames = os.urandom(1)[0] % _MOST_FRAMES if frames is None else frames
    return operator.call(on_a_moved_stack, job, frames - 1) if frames else job()
