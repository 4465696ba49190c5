"""A clock that stands still while the thread waits for a core, where Linux says how long it has.

Unlike processor time, it counts sleeping and waiting for files.
"""

import os
import time

# The benchmark of PyTensor's import loads this file first, so it imports next to nothing.
try:
    _descriptor = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    # Some kernels have the file and keep it at zero.
    IGNORES_LOAD = os.pread(_descriptor, 80, 0).split()[2] != b"0"
except OSError:
    IGNORES_LOAD = False


def _follow_the_fork() -> None:
    """The descriptor would go on telling of the parent."""
    own = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    os.dup2(own, _descriptor, inheritable=False)
    os.close(own)


if IGNORES_LOAD:
    os.register_at_fork(after_in_child=_follow_the_fork)


def now() -> float:
    while True:
        waited, moment = _seconds_waited(), time.perf_counter()
        if waited == _seconds_waited():
            return moment - waited


def _seconds_waited() -> float:
    if not IGNORES_LOAD:
        return 0.0
    return int(os.pread(_descriptor, 80, 0).split()[1]) * 1e-9
