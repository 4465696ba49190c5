"""Whether unchanged code is a flat line, when each point is measured alone and half under load."""

import math
from collections.abc import Iterator

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.revisions.history import CommitHistory
from pytensor_bench.store.result_store import ResultStore
from scripts.calibration import load
from scripts.calibration.comparing import Row
from scripts.calibration.laboratory import SCAN, SHORT_C, Laboratory, Stopwatch, selecting

_REVISIONS, _STEP_AT, _STEP = 12, 7, 0.10


def steady_history(lab: Laboratory) -> Iterator[Row]:
    """One series never changes, and the other has a step."""
    steps = round(lab.steps_for_doubling([SCAN])[SCAN] * _STEP)
    commits = [
        lab.slowed({SCAN: steps} if place >= _STEP_AT else {}, f"Revision {place}")
        for place in range(_REVISIONS)
    ]
    watch = Stopwatch("a steady history")
    for place, commit in enumerate(commits):
        watch.start()
        with load.bursty(place % 2 == 1):
            report = lab.bench("run", commit, *selecting([SHORT_C, SCAN]))
        watch.stop(", ".join(each["verdict"] for each in report["changes"]) or "no change")
    store = ResultStore(lab.workspace / "results/commits")
    ancestry = CommitHistory(str(lab.upstream.path)).ancestry(commits[-1:])
    found = changes.trends(Timeline(ancestry, store.records(), store.series()))
    levels = found[SHORT_C].levels
    steady = _span([math.exp(level.log) for level in levels.values()])
    raw = _span([point.reading.value or 0 for point in levels])
    pieces = len({level.root for level in levels.values()})
    case = f"{_REVISIONS} revisions, every other under load"
    yield (
        f"{case}: {SHORT_C}",
        "run",
        f"steady within {steady} in {pieces} piece, raw {raw}",
        str(watch),
    )
    reported = [
        f"{each.series} {each.verdict} {each.ratio:.3f}x at {commits.index(each.after)}"
        for each in changes.worst_first(found)
        if each.ratio and each.verdict != "unconfirmed"
    ]
    yield f"{case}: {_STEP:.0%} on {SCAN} at {_STEP_AT}", "run", "; ".join(reported), ""


def _span(values: list[float]) -> str:
    return f"{max(values) / min(values) - 1:.1%}"
