"""Searching confirmed steps for their guilty commits, and storing what is found."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._bisect.bisector import Bisection, Bisector, OutOfTimeError
from pytensor_bench._jobs.job import Job
from pytensor_bench._model.finding import Finding
from pytensor_bench._stats.pairs import Pairs
from pytensor_bench._stats.rows import Row
from pytensor_bench._store.records import SearchNote
from pytensor_bench._system import console

# Returns the causes of a bisection, with whatever it can add to them.
Explain = Callable[[Bisector, Bisection], list[Finding]]


def search(
    job: Job, timeline: Timeline, steps: Sequence[Finding], deadline: float, explain: Explain
) -> None:
    """`steps` has the worst first. What the deadline cuts off is taken up next time."""
    by_ends = defaultdict(list)
    for step in steps:
        by_ends[step.before, step.after].append(step)
    for (base, head), group in by_ends.items():
        commits = [base, *job.measurer.history.commits(f"{base}..{head}")]
        stored = [timeline.pairs_between(*timeline.ends(s)) if s.ratio else None for s in group]
        bisector = Bisector(job.measurer, commits, seconds=deadline - time.monotonic())
        try:
            for step, pairs in zip(group, stored, strict=True):
                if time.monotonic() > deadline:
                    raise OutOfTimeError
                whole = Row(step.verdict, step.ratio)
                found = bisector.trace(job.series[step.series], whole, pairs)
                if found.causes or _is_dismissed(pairs, found.whole):
                    causes = explain(bisector, found)
                    note = SearchNote(found.series.version, step.verdict, found.flaky)
                    with job.store.editing(timeline.ends(step)[1].record) as notes:
                        notes.add_search(base, step.series, note, causes)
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
