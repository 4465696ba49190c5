"""Messages and progress for the person who waits. All of it goes to standard error."""

import re
import shutil
import sys
import time

from pytensor_bench._system.redaction import redacted

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Without credentials, and without what could drive the terminal."""
    return redacted(_CONTROL_CHARACTERS.sub("?", text))


def note(message: str) -> None:
    prefix = _CLEAR_LINE if sys.stderr.isatty() else ""
    print(prefix + printable(message), file=sys.stderr, flush=True)


def _status(message: str) -> None:
    """What is being done now. A display of stages shows it in its own line."""
    getattr(sys.stderr, "show_status", note)(message)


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
            return _status(label)
        line = f"[{self._done}/{self._total}"
        # The first step also builds and compiles what the others share, so it sets no pace.
        if self._done == 1:
            self._first_ended = time.monotonic()
        elif self._done < self._total:
            pace = (time.monotonic() - self._first_ended) / (self._done - 1)
            line += f", about {duration(pace * (self._total - self._done))} left"
        line = printable(f"{line}] {label}")
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            end = "\n" if self._done == self._total else ""
            print(_CLEAR_LINE + line[:width], end=end, file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
