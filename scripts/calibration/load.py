"""Neighbours on a shared runner: each core is busy in bursts of chance length."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from pytensor_bench.system import platforms

_BURSTS = """
import os, random, sys, time
core, parent = int(sys.argv[1]), os.getppid()
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [core])
chance, memory = random.Random(core), bytearray(16 << 20)
while os.getppid() == parent:
    until = time.monotonic() + chance.expovariate(1 / 0.3)
    while time.monotonic() < until:
        memory.reverse()
    time.sleep(chance.expovariate(1 / 0.4))
"""


@contextlib.contextmanager
def bursty(is_on: bool = True) -> Iterator[None]:
    """The bursts last 0.3 s on average, and sweep the processor's caches."""
    cores = platforms.allowed_cores() if is_on else []
    neighbours = [subprocess.Popen([sys.executable, "-c", _BURSTS, str(core)]) for core in cores]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
