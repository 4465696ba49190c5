"""The same random draws in every process, for code that has not seeded them."""

import contextlib
import random
import sys
import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def seeded(salt: str = "") -> Iterator[None]:
    """The global generators, and each NumPy generator that is made without a seed.

    Another salt changes only the latter.
    """
    source = vars(np.random.bit_generator)
    plain, made = source["randbits"], Counter[str]()

    def entropy(bits: int) -> int:
        # By package, so that a generator which only one revision makes shifts none of the user's.
        package = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
        made[package] += 1
        return zlib.crc32(f"{package} {made[package]}{salt}".encode())

    random.seed(0)
    np.random.seed(0)
    source["randbits"] = entropy
    try:
        yield
    finally:
        source["randbits"] = plain
