"""How many cores a command may use, and taking one that no other command is timing on."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pytensor_bench.system import cache, console, hardware, platforms

# What a process that compiles can come to hold.
_BYTES_OF_A_PROCESS = 1 << 30
_POLL_SECONDS, _QUIET_SECONDS = 0.01, 10
# The command ahead may be waiting for other cores, or may have been suspended.
_SECONDS_IN_LINE = 0.1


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
    folders = {core: _folder_of(core) for core in reversed(platforms.best_cores())}
    taken: list[int] = []
    with contextlib.ExitStack() as held:

        def take() -> bool:
            taken.extend(c for c in folders if len(taken) < most and _lock(folders[c], held))
            return bool(taken) or is_called_off()

        with contextlib.ExitStack() as turn:
            # Or a command that gives a core back would have it again before one that waits.
            line, patience = folders[max(folders)].parent, time.monotonic() + _SECONDS_IN_LINE
            _wait(lambda: _lock(line, turn) or time.monotonic() > patience)
            _wait(take)
        yield taken


def _folder_of(core: int) -> Path:
    """One in the cache, where the system has none."""
    folder = platforms.core_folder(platforms.physical_core(core))
    if not folder.exists():
        (folder := cache.root() / "cores" / str(core)).mkdir(parents=True, exist_ok=True)
    return folder


def _within_limits(cores: int, bytes_each: int) -> int:
    return max(1, int(min(cores, platforms.cpu_limit(), hardware.memory() // bytes_each)))


def _lock(folder: Path, stack: contextlib.ExitStack) -> bool:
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
            console.note("Waiting for a core that another command is using")
