"""The one word that a report gives a series, from how its two sides ran and from its pairs."""

import math
from dataclasses import dataclass

from pytensor_bench.model.finding import WORST_FIRST
from pytensor_bench.model.series import Outcome
from pytensor_bench.stats.pairs import Pairs, judge

_NOT_MEASURED = "not measured: "


@dataclass(frozen=True)
class Row:
    verdict: str
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    reason: str | None = None

    @property
    def is_change(self) -> bool:
        return self.verdict in ("slower", "faster", "broken", "fixed")

    @property
    def is_unmeasured(self) -> bool:
        return self.verdict == "skipped" and (self.reason or "").startswith(_NOT_MEASURED)


# For a series whose signatures are equal, and for one that differs and was left for lack of time.
IDENTICAL = Row("identical")
NOT_TIMED = Row("inconclusive", reason="not timed: its code differs, and it was left out")
# The verdict of a test that runs only on the head. It may use what the base does not have yet.
NEW = "new"
# The reason of a row whose pairing stopped, by design, before it could be called unchanged.
SCREENED = "timed briefly, and within the threshold"


def row_of(base: Outcome, head: Outcome, pairs: Pairs) -> Row:
    if lack := next((side for side in (base, head) if side.status == "unmeasured"), None):
        return Row("skipped", reason=f"{_NOT_MEASURED}{lack.reason}")
    if base.status == head.status == "ok":
        verdict = judge(pairs)
        if verdict.kind not in ("open", "inconclusive"):
            return Row(verdict.kind, verdict.ratio, verdict.interval)
        count = len(pairs.log_ratios)
        reason = f"not settled after {count} pair{'' if count == 1 else 's'}"
        return Row("inconclusive", verdict.ratio, verdict.interval, reason)
    if base.status == "ok":
        return Row("broken", reason=head.reason)
    if head.status == "ok":
        return Row("fixed", reason=f"on the base: {base.reason}")
    if head.status == "broken":
        return Row("skipped", reason=f"fails, and did not run on the base either: {head.reason}")
    return Row("skipped", reason=head.reason)


def badness(verdict: str, ratio: float | None) -> tuple[int, float]:
    """Sorts the worst first."""
    size = math.log(ratio or 1)
    order = (*WORST_FIRST[:-2], NEW, *WORST_FIRST[-2:], IDENTICAL.verdict)
    return order.index(verdict), size if verdict == "faster" else -size
