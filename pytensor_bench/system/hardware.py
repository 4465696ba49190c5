"""What this machine is, in the terms that change a timing."""

import functools
import os
from dataclasses import dataclass

import psutil

from pytensor_bench.system import platforms


@dataclass(frozen=True)
class Hardware:
    os: str
    arch: str
    cpu: str
    num_cpu: str


@functools.cache
def describe() -> Hardware:
    """The kernel's version and the memory are left out: they change often, and split graphs."""
    return Hardware(*platforms.name(), platforms.processor(), str(os.cpu_count()))


def memory() -> int:
    """The bytes that this process and its children may have."""
    return int(min(psutil.virtual_memory().total, platforms.memory_limit()))
