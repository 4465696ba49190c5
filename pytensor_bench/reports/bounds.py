"""What a report's first line promises, and what it has left open."""

import math
from collections.abc import Mapping
from typing import Any

from pytensor_bench.model.coverage import Coverage
from pytensor_bench.system.units import count


def data_of(coverage: Coverage) -> dict[str, Any]:
    return {
        "bound": coverage.bound,
        "wider": coverage.wider,
        "open": [{"benchmark": name, "why": gap} for name, gap in coverage.gaps.items()],
        "not_done": coverage.complaint(),
    }


def promise(data: Mapping[str, Any], has_alarm: bool) -> str:
    """It is empty if no series has pairs to be judged by."""
    wider = count(len(data["wider"]), "series")
    if data["bound"] is None:
        return "There is no bound on how much slower it may be." if data["open"] else ""
    # Rounded up, since it is a promise.
    bound = math.ceil(round(1000 * (data["bound"] - 1), 6)) / 10
    return f"Nothing {'else ' * has_alarm}is slower by more than {bound:g}%" + (
        f". That is wider than the threshold, because of {wider}." if data["wider"] else "."
    )
