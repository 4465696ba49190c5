"""Moving a worker's objects to chance places in memory.

The system moves whole pages. Within a page, one install would put each object in the same place
in every process, and that memory layout would pass for a change in the code.
"""

import random

_SIZE_CLASSES = range(16, 513, 16)
_kept: list[bytearray | tuple[None, ...]] = []


def shuffle() -> None:
    chance = random.Random()
    for size in _SIZE_CLASSES:
        _kept.extend([(None,) * (size // 8) for _ in range(chance.randrange(64))])
    _kept.extend([bytearray(chance.randrange(600, 5000)) for _ in range(chance.randrange(16))])
