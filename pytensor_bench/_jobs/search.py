"""Searching the stored changes for their commits, and keeping each explanation as a page."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from pytensor_bench._analysis.changes import Change
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._bisect.bisector import Bisection, Bisector, OutOfTimeError
from pytensor_bench._bisect.explanations import explain_causes
from pytensor_bench._explain.evidence import Evidence
from pytensor_bench._measure.target import Sources
from pytensor_bench._model.series import Series
from pytensor_bench._stats.pairs import Pairs
from pytensor_bench._stats.rows import Row
from pytensor_bench._system import cache, console


def attribute(
    timeline: Timeline,
    waiting: Sequence[Change],
    chosen: Sequence[Series],
    sources: Sources,
    deadline: float,
    store_page: Callable[[str, Evidence], None],
) -> None:
    """`waiting` has the worst first. What the deadline cuts off is taken up next time."""
    by_name = {series.name: series for series in chosen}
    by_ends = defaultdict(list)
    for change in waiting:
        by_ends[change.base.commit, change.head.commit].append(change)
    for (base, head), group in by_ends.items():
        commits = [base, *timeline.history.commits(f"{base}..{head}")]
        stored = {change: timeline.pairs_between(change.base, change.head) for change in group}
        threshold = next((pairs.threshold for pairs in stored.values() if pairs), None)
        bisector = Bisector(
            timeline.history, commits, sources, threshold, deadline - time.monotonic()
        )
        explained: dict[tuple[str, str], Evidence] = {}
        try:
            for change, pairs in stored.items():
                if time.monotonic() > deadline:
                    raise OutOfTimeError
                whole = Row(change.kind, change.ratio)
                traced = bisector.trace(by_name[change.series], whole, pairs)
                explain_causes(bisector, [traced], explained)
                if traced.causes or _is_dismissed(pairs, traced.whole):
                    _keep(change, traced, explained, store_page)
        except OutOfTimeError:
            console.note("The time for searching is up. The next run goes on with it.")
            return
        bisector.checkpoint.discard()


def _is_dismissed(first: Pairs | None, again: Row) -> bool:
    """New pairs that crashed, or that still look like the change, leave it for the next search."""
    if first is None:
        return True
    sign = math.copysign(1, first.estimate.centre)
    return again.ratio is not None and sign * math.log(again.ratio) < math.log1p(first.threshold)


def _keep(
    change: Change,
    traced: Bisection,
    explained: dict[tuple[str, str], Evidence],
    store_page: Callable[[str, Evidence], None],
) -> None:
    causes = []
    for cause in traced.causes:
        evidence = explained.get((cause.before, cause.after))
        if (
            evidence
            and evidence.series.workload == traced.series.workload
            and evidence.row.ratio == cause.ratio
        ):
            page = f"{cause.after[:12]}-{cache.digest(cause.before, change.series)[:8]}.html"
            store_page(page, evidence)
            cause = replace(cause, page=page)
        causes.append(cause)
    record = change.head.record
    record.notes.causes.setdefault(change.base.commit, {})[change.series] = causes
    record.save_notes()
