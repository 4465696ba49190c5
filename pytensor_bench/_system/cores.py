"""How many cores a command may use, and taking one that no other command is timing on."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pytensor_bench._system import console, hardware, platforms

# What a process that compiles can come to hold.
_BYTES_OF_A_PROCESS = 1 << 30
_POLL_SECONDS, _QUIET_SECONDS = 0.01, 10


def for_building() -> int:
    """Nothing is timed, so every hardware thread helps."""
    return _within_limits(len(platforms.allowed_cores()), _BYTES_OF_A_PROCESS)


def for_timing() -> int:
    """Each has a pair of processes."""
    return _within_limits(len(platforms.best_cores()), 2 * _BYTES_OF_A_PROCESS)


@contextlib.contextmanager
def claim(most: int, is_called_off: Callable[[], bool]) -> Iterator[list[int]]:
    """Wait for a free core, and take up to `most`. It gives none only if it is called off.

    The locks are on the system's own folders, so they hold among all users and caches.
    """
    best = platforms.best_cores()[::-1]
    folders = {core: platforms.core_folder(platforms.physical_core(core)) for core in best}
    taken: list[int] = []
    with contextlib.ExitStack() as held:
        with contextlib.ExitStack() as in_line:
            # Or a command that gives a core back would have it again before one that waits.
            _wait(lambda: _lock(folders[best[0]].parent, in_line) or is_called_off())

            def take() -> bool:
                taken.extend(c for c in best if len(taken) < most and _lock(folders[c], held))
                return bool(taken) or is_called_off()

            _wait(take)
        yield taken


def _within_limits(cores: int, bytes_each: int) -> int:
    return max(1, int(min(cores, platforms.cpu_limit(), hardware.memory() // bytes_each)))


def _lock(folder: Path, stack: contextlib.ExitStack) -> bool:
    """A system that has no such folder can't pin a process either."""
    if not folder.exists():
        return True
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return False
    stack.callback(os.close, descriptor)
    return True


def _wait(is_over: Callable[[], bool]) -> None:
    polls = 0
    while not is_over():
        time.sleep(_POLL_SECONDS)
        polls += 1
        if polls == round(_QUIET_SECONDS / _POLL_SECONDS):
            console._status("Waiting for a core that another command is using")
