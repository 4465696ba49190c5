"""One display for a job of several stages, with the time that it has taken and has left."""

import contextlib
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TextIO

from pytensor_bench.system import console

# A stage that takes less than this share of its usual time has found its work done.
_CACHED = 0.25
# The usual pace counts for as much as this many seconds of evidence.
_PRIOR_SECONDS = 20
# A stage that runs late is taken to have this share of its time still to go.
_LEAST_SHARE_LEFT = 0.1


class Stages:
    """It stands in for standard error, so that a status shows in its line."""

    def __init__(
        self,
        usual: Mapping[str, float],
        stream: TextIO,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`usual` has each stage's seconds on a usual machine."""
        self._usual, self._stream, self._clock = dict(usual), stream, clock
        self._starts: dict[str, float] = {}
        self._status = ""
        self._shown = clock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def start(self, stage: str) -> None:
        self._starts[stage] = self._clock()
        self.show_status("")

    def shorten(self, share: float) -> None:
        """The stage that is running has only this share of its usual work."""
        self._usual[list(self._starts)[-1]] *= share

    def show_status(self, message: str) -> None:
        self._status = message
        self._show()

    def tick(self) -> None:
        is_due = self._clock() - self._shown >= console.SECONDS_BETWEEN_PIPED_LINES
        if self._starts and (is_due or self._stream.isatty()):
            self._show()

    def seconds_in_all(self) -> float:
        return self._clock() - min(self._starts.values()) + self.seconds_left()

    def seconds_left(self) -> float:
        """At the pace of the stages that have ended."""
        stages, starts = list(self._starts), list(self._starts.values())
        ended = [
            (self._usual[n], b - a) for n, a, b in zip(stages, starts, starts[1:], strict=False)
        ]
        telling = [(usual, taken) for usual, taken in ended if taken >= _CACHED * usual]
        expected, spent = (_PRIOR_SECONDS + sum(each[i] for each in telling) for i in (0, 1))
        pace = spent / expected
        own = pace * self._usual[stages[-1]]
        later = sum(seconds for stage, seconds in self._usual.items() if stage not in stages)
        return pace * later + max(own - (self._clock() - starts[-1]), _LEAST_SHARE_LEFT * own)

    def _show(self) -> None:
        self._shown = self._clock()
        stages = list(self._starts)
        minutes, seconds = divmod(int(self._shown - self._starts[stages[0]]), 60)
        times = f"{minutes}:{seconds:02} so far, about {console.duration(self.seconds_left())} left"
        line = f"[{len(stages)}/{len(self._usual)}, {times}] {stages[-1]}"
        line = console.printable(f"{line}: {self._status}" if self._status else line)
        if self._stream.isatty():
            line = console._CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1]
        self._stream.write(line if self._stream.isatty() else f"{line}\n")
        self._stream.flush()


@contextlib.contextmanager
def stages(usual: Mapping[str, float]) -> Iterator[Stages]:
    display = Stages(usual, sys.stderr)
    stream: Any = display
    with contextlib.redirect_stderr(stream):
        try:
            with console.repeating(display.tick, 1):
                yield display
        finally:
            stream.write(console._CLEAR_LINE * stream.isatty())
