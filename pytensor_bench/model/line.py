"""One series along the commits of a sweep, cut wherever its code changes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    # Each holds commits in a row on which the series runs identical code.
    stretches: list[list[str]]
    # The positions of those that are to have a value.
    timed: set[int]
