"""Messages and progress for the person who waits. All of it goes to standard error."""

import contextlib
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator

from pytensor_bench.system.redaction import redacted

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SECONDS_BETWEEN_PIPED_LINES = 10
_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Without credentials, and without what could drive the terminal."""
    return redacted(_CONTROL_CHARACTERS.sub("?", text))


def note(message: str) -> None:
    prefix = _CLEAR_LINE if sys.stderr.isatty() else ""
    print(prefix + printable(message), file=sys.stderr, flush=True)


def status(message: str) -> None:
    """What is being done now. A display of stages shows it in its own line."""
    getattr(sys.stderr, "show_status", note)(message)


@contextlib.contextmanager
def showing(line: Callable[[], str]) -> Iterator[None]:
    """Keep a line up to date on a terminal. In a pipe, print it now and then."""
    is_terminal = sys.stderr.isatty()
    is_own_line = is_terminal and not hasattr(sys.stderr, "show_status")
    show = _overwrite if is_own_line else status
    try:
        with repeating(lambda: show(line()), 1 if is_terminal else SECONDS_BETWEEN_PIPED_LINES):
            yield
    finally:
        if is_own_line:
            _overwrite("")


@contextlib.contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """In another thread, which has ended when the block has."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _overwrite(line: str, end: str = "") -> None:
    width = shutil.get_terminal_size().columns - 1
    print(_CLEAR_LINE + printable(line)[:width], end=end, file=sys.stderr, flush=True)


def so_far(done: int, total: int, seconds_left: float | None) -> str:
    return f"{done:,} of {total:,} done" + (
        f", about {duration(seconds_left)} left" if seconds_left else ""
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """One line that updates on a terminal, and a line for each step in a pipe."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._first_ended = 0.0

    def step(self, label: str) -> None:
        self._done += 1
        if hasattr(sys.stderr, "show_status"):
            return status(label)
        line = f"[{self._done}/{self._total}"
        # The first step also builds and compiles what the others share, so it sets no pace.
        if self._done == 1:
            self._first_ended = time.monotonic()
        elif self._done < self._total:
            pace = (time.monotonic() - self._first_ended) / (self._done - 1)
            line += f", about {duration(pace * (self._total - self._done))} left"
        if sys.stderr.isatty():
            _overwrite(f"{line}] {label}", "\n" if self._done == self._total else "")
        else:
            note(f"{line}] {label}")
