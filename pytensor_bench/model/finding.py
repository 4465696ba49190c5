"""A change in one series between two commits. Searches, stored results and reports all use it."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from pytensor_bench.model import verdict as verdicts
from pytensor_bench.model.verdict import BAD, Verdict

_DERIVED = ("series", "undone_at", "is_searched", "raw_ratio")


@dataclass(frozen=True)
class Finding:
    # In a drift, no one commit accounts for it. In an era, the dependencies changed: alone,
    # or else PyMC with the commits that needed another one.
    kind: Literal["step", "drift", "era"]
    verdict: Verdict
    # The last commit that was measured before it, and the first after.
    before: str
    after: str
    # The guilty commit, or several if those that can't run hide it. Only a searched step has any.
    commits: list[str] = field(default_factory=list)
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    # Of the change over the whole range that was searched.
    share: float | None = None
    reason: str | None = None
    across_eras: bool = False
    # The differences that `explain` found, the largest first, and the name of its page.
    leads: list[str] = field(default_factory=list)
    page: str | None = None

    # The rest is worked out from the results around it, and is not stored.
    series: str = ""
    # The commit from which it no longer holds.
    undone_at: str | None = None
    is_searched: bool = True
    raw_ratio: float | None = None

    @property
    def is_bad(self) -> bool:
        return self.verdict in BAD

    @property
    def is_present(self) -> bool:
        """Whether the series is still slower or broken by it."""
        return self.is_bad and not self.undone_at

    @property
    def size(self) -> float:
        return abs(math.log(self.ratio or self.raw_ratio or 1))

    @property
    def badness(self) -> tuple[int, float]:
        """Sorts the worst first."""
        return verdicts.badness(self.verdict, None)[0], -self.size

    def stored(self) -> dict[str, Any]:
        names = (each.name for each in fields(self) if each.name not in _DERIVED)
        return {name: getattr(self, name) for name in names}
