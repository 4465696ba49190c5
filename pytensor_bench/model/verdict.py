"""The one word that is said of a series between two revisions, with the figures behind it."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """The worst comes first. docs/method.md gives each one's meaning."""

    BROKEN = "broken"
    SLOWER = "slower"
    UNMEASURED = "unmeasured"
    # In a history, a step that looks like a change and is inconclusive.
    UNCONFIRMED = "unconfirmed"
    INCONCLUSIVE = "inconclusive"
    FAILING = "failing"
    FIXED = "fixed"
    FASTER = "faster"
    NEW = "new"
    SKIPPED = "skipped"
    UNCHANGED = "unchanged"
    IDENTICAL = "identical"


BAD = Verdict.BROKEN, Verdict.SLOWER
OF_SPEED = Verdict.SLOWER, Verdict.FASTER
OF_RUNNING = Verdict.BROKEN, Verdict.FIXED
_PLACES = {verdict: place for place, verdict in enumerate(Verdict)}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # Head over base.
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    reason: str | None = None
    # The largest ratio that the evidence allows.
    bound: float | None = None
    threshold: float = 0.0

    @property
    def is_change(self) -> bool:
        return self.verdict in (*OF_SPEED, *OF_RUNNING)


def badness(verdict: Verdict, ratio: float | None) -> tuple[int, float]:
    """Sorts the worst first."""
    size = math.log(ratio or 1)
    return _PLACES[verdict], size if verdict == Verdict.FASTER else -size
