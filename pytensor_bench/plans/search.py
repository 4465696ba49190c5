"""Searching confirmed steps for their guilty commits, and storing what is found."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.plans.bisector import Bisection, Bisector, OutOfTimeError
from pytensor_bench.plans.job import Job
from pytensor_bench.stats import excess
from pytensor_bench.stats.pairs import Pairs, judge
from pytensor_bench.stats.rows import Row
from pytensor_bench.store.records import SearchNote
from pytensor_bench.system import console

# Returns the causes of a bisection, with whatever it can add to them.
Explain = Callable[[Bisector, Bisection], list[Finding]]


def search(
    job: Job,
    timeline: Timeline,
    steps: Sequence[Finding],
    deadline: float,
    explain: Explain,
    alerted: Collection[tuple[str, str]] = (),
) -> list[Finding]:
    """Return the breakages whose base now fails too, for which no commit can be blamed.

    `steps` has the worst first. What the deadline cuts off is taken up next time. `alerted` has the
    series and commits of open alerts, which need not be shown to exceed the threshold again.
    """
    failing_throughout = []
    by_ends = defaultdict(list)
    for step in steps:
        by_ends[step.before, step.after].append(step)
    for (base, head), group in by_ends.items():
        commits = [base, *job.measurer.history.commits(f"{base}..{head}")]
        bisector = Bisector(job.measurer, commits, seconds=deadline - time.monotonic())
        try:
            for step in group:
                if time.monotonic() > deadline:
                    raise OutOfTimeError
                ends, series = timeline.ends(step), job.series[step.series]
                pairs = timeline.pairs_between(*ends) if step.ratio else None
                is_new = (step.series, head) not in alerted
                found = _trace(bisector, series, Row(step.verdict, step.ratio), pairs, is_new)
                if found and step.verdict == "broken" and found.flaky == base:
                    failing_throughout.append(step)
                elif found:
                    causes = explain(bisector, found)
                    note = SearchNote(series.version, step.verdict, found.flaky)
                    with job.store.editing(ends[1].record) as notes:
                        notes.add_search(base, series.name, note, causes)
        except OutOfTimeError:
            console.note("The time for searching is up. The next run goes on with it.")
            break
        bisector.checkpoint.discard()
    return failing_throughout


def _trace(
    bisector: Bisector, series: Series, whole: Row, pairs: Pairs | None, is_new: bool
) -> Bisection | None:
    """None if new pairs crash, or still look like the change: the next run searches again."""
    if pairs and is_new and whole.verdict == "slower":
        pairs = bisector.pair_again(series, pairs.threshold, excess.wants_more)
        if pairs is None:
            return None
        if not excess.is_shown(pairs):
            console.note(f"{series.name} is not shown to be slower by more than the threshold.")
            return Bisection(series, whole, [])
        whole = replace(whole, ratio=judge(pairs).ratio)
    found = bisector.trace(series, whole, pairs)
    if found.causes or pairs is None:
        return found
    if found.whole.ratio is None:
        return None
    again = math.log(found.whole.ratio) * math.copysign(1, pairs.estimate.centre)
    return found if again < math.log1p(pairs.threshold) else None
