"""Messages and progress, on standard error so that reports can be piped."""

import contextlib
import re
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from rich.console import Console
from rich.file_proxy import FileProxy
from rich.live import Live
from rich.text import Text

from pytensor_bench.system.redaction import redacted

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SECONDS_BETWEEN_PIPED_LINES = 10

_Item = TypeVar("_Item")


def printable(text: str) -> str:
    """Without credentials, and without what could drive the terminal."""
    return redacted(_CONTROL_CHARACTERS.sub("?", text))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def showing(line: Callable[[], str]) -> contextlib.AbstractContextManager[object]:
    """Keep a line up to date on a terminal. In a pipe, print it now and then."""
    if isinstance(sys.stderr, FileProxy):
        # An outer job has the line.
        return contextlib.nullcontext()
    if not sys.stderr.isatty():
        return _now_and_then(line)
    return Live(
        console=Console(file=sys.stderr, soft_wrap=True),
        get_renderable=lambda: Text(printable(line()), no_wrap=True, overflow="ellipsis"),
        refresh_per_second=1,
        transient=True,
        redirect_stdout=False,
    )


def track(items: Collection[_Item], title: str) -> Iterator[_Item]:
    """Each item, while a line says how many are done."""
    done, started = 0, time.monotonic()
    with showing(lambda: f"{title}: {at_this_pace(done, len(items), started)}"):
        for item in items:
            yield item
            done += 1


def at_this_pace(done: int, total: int, started: float) -> str:
    left = (time.monotonic() - started) * (total - done) / done if done else None
    return so_far(done, total, left)


def so_far(done: int, total: int, seconds_left: float | None) -> str:
    left = f", about {duration(seconds_left)} left" if seconds_left else ""
    return f"{done:,} of {total:,} done{left}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextlib.contextmanager
def _now_and_then(line: Callable[[], str]) -> Iterator[None]:
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(SECONDS_BETWEEN_PIPED_LINES):
            note(line())

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
