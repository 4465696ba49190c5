"""Which findings of one series a later one has undone."""

import math
from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import OF_RUNNING, OF_SPEED
from pytensor_bench.stats.pairs import TIME_THRESHOLD

_OPPOSITE = {a: b for both in (OF_SPEED, OF_RUNNING) for a, b in (both, both[::-1])}


def with_undone(findings: Sequence[Finding], ancestry: Ancestry) -> list[Finding]:
    """The same findings, which come oldest first, each with the commit that undid it.

    Only what follows on the same branch counts. One that is on no branch goes by its side line.
    """
    undone: dict[int, str | None] = {}
    for tip in [*ancestry.tips, *(each.after for each in reversed(findings))]:
        if len(undone) == len(findings):
            break
        behind = {k: each for k, each in enumerate(findings) if ancestry.leads_to(each.after, tip)}
        undone = dict.fromkeys(behind) | _undone_along(behind) | undone
    return [replace(each, undone_at=undone[key]) for key, each in enumerate(findings)]


def is_negligible(remainder: float, size: float) -> bool:
    """Whether what is left of a change is within the error of measuring it. Both are log ratios."""
    return remainder < min(size / 2, max(math.log1p(TIME_THRESHOLD), size / 5))


def _undone_along(findings: dict[int, Finding]) -> dict[int, str]:
    """A speed-up undoes the slowdown of its own size, or else the newest ones, and the reverse."""
    undone: dict[int, str] = {}
    # What is left of each that still holds.
    left: dict[int, float] = {}
    for key, later in findings.items():
        if later.verdict not in _OPPOSITE:
            continue
        size = later.size if later.ratio else math.inf
        earlier = [k for k in reversed(left) if findings[k].verdict == _OPPOSITE[later.verdict]]
        alike = [k for k in earlier if is_negligible(abs(left[k] - size), findings[k].size)]
        for k in sorted(alike, key=lambda k: abs(left[k] - size))[:1] or earlier:
            paid = min(size, left[k])
            size, left[k] = size - paid, left[k] - paid
            if not later.ratio or is_negligible(left[k], findings[k].size):
                undone[k] = later.after
                del left[k]
        left[key] = later.size
    return undone
