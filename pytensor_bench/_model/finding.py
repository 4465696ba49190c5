"""What a search lays a change at the door of."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    # An era is a change of stack under one commit. A drift has no commit that accounts for it.
    kind: Literal["step", "drift", "era"]
    # slower, faster, broken or fixed.
    verdict: str
    # The last commit that was measured before it, and the first after.
    before: str
    after: str
    # One, unless those that can't run hide it. None for a drift or an era.
    commits: list[str] = field(default_factory=list)
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    # Of the whole range's change.
    share: float | None = None
    reason: str | None = None
    across_eras: bool = False
    # The findings of `explain`, the largest first, and the name of its page.
    leads: list[str] = field(default_factory=list)
    page: str | None = None
