"""When pairing may not stop yet, and when a report that has stopped is not to be trusted."""

import math
from collections.abc import Iterable, Mapping

from pytensor_bench.stats.pairs import ROW_ERROR_RATE, Pairs, is_undecided, judge
from pytensor_bench.stats.rows import NEW, Row
from pytensor_bench.system.units import first_of

# A serious change. An interval that reaches this far past the threshold could hide one.
_SERIOUS = math.log(1.25)


def looks_like_change(pairs: Pairs) -> bool:
    """Whether the estimate is beyond the threshold."""
    return bool(pairs.log_ratios) and abs(pairs.estimate.centre) >= math.log1p(pairs.threshold)


def looks_serious(pairs: Pairs) -> bool:
    return looks_like_change(pairs) and abs(pairs.estimate.centre) >= _SERIOUS


def could_be_serious(pairs: Pairs) -> bool:
    if not pairs.log_ratios:
        return True
    estimate = pairs.estimate
    reach = abs(estimate.centre) + estimate.margin(ROW_ERROR_RATE)
    return reach >= math.log1p(pairs.threshold) + _SERIOUS


def is_nothing_judged(rows: Iterable[Pairs]) -> bool:
    return all(judge(pairs).kind in ("open", "inconclusive") for pairs in rows)


def why_not_done(rows: Mapping[str, tuple[Row, Pairs]]) -> str | None:
    """Why the lack of an alarm among these series can't be taken for good news, if it can't."""
    verdicts = {row.verdict for row, _ in rows.values()}
    if verdicts <= {"skipped"}:
        return "Nothing that was selected could be measured. The report says why."
    unsettled = {
        name: pairs for name, (row, pairs) in rows.items() if row.verdict == "inconclusive"
    }
    advice = "Use a quieter machine or a higher threshold."
    if any(map(is_undecided, unsettled.values())):
        advice = "Raise --budget, or leave it out."
    if suspects := [name for name, pairs in unsettled.items() if looks_like_change(pairs)]:
        return (
            f"The pairs of {first_of(suspects)} look like a change, and are not settled. {advice}"
        )
    if unsettled and verdicts <= {"skipped", "inconclusive", "identical", NEW}:
        return f"The pairing ended before any series was judged. {advice}"
    if any(row.is_unmeasured for row, _ in rows.values()):
        return "Not all that was selected could be measured. The report says why."
    return None
