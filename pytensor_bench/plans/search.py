"""Searching confirmed steps for their guilty commits, and storing what is found."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.plans.bisect import Bisection, Bisector, OutOfTimeError
from pytensor_bench.plans.job import Job
from pytensor_bench.stats import excess
from pytensor_bench.stats.pairs import Pairs, judge
from pytensor_bench.store.records import SearchNote
from pytensor_bench.system import console

# Returns the causes of a bisection, with whatever it can add to them.
Explain = Callable[[Bisector, Bisection], list[Finding]]


def search(
    job: Job, steps: Sequence[Finding], explain: Explain, alerted: Collection[tuple[str, str]] = ()
) -> list[Finding]:
    """Return the breakages whose base now fails too, for which no commit can be blamed.

    `steps` has the worst first. What the limit cuts off is taken up next time. `alerted` has the
    series and commits of open alerts, which need not be shown to exceed the threshold again.
    """
    timeline, failing_throughout, by_ends = job.timeline(), [], defaultdict(list)
    for step in steps:
        by_ends[step.before, step.after].append(step)
    with contextlib.suppress(OutOfTimeError):
        for (base, head), group in filter(lambda _: job.scheduler.has_time(), by_ends.items()):
            commits = [base, *job.history.commits(f"{base}..{head}")]
            scheduler = job.scheduler.apart(job.results.journal)
            bisector = Bisector(scheduler, job.history, commits, job.code, job.threshold)
            for step in group:
                ends, series = timeline.ends(step), job.series[step.series]
                pairs = timeline.pairs_between(*ends) if step.ratio else None
                is_new = (step.series, head) not in alerted
                found = _trace(bisector, series, Judgement(step.verdict, step.ratio), pairs, is_new)
                if not found:
                    bisector.forget(series)
                elif step.verdict == Verdict.BROKEN and found.flaky == base:
                    failing_throughout.append(step)
                else:
                    causes = explain(bisector, found)
                    note = SearchNote(series.version, step.verdict, found.flaky)
                    with job.store.editing(ends[1].record) as notes:
                        notes.add_search(base, series.name, note, causes)
    return failing_throughout


def _trace(
    bisector: Bisector, series: Series, whole: Judgement, pairs: Pairs | None, is_new: bool
) -> Bisection | None:
    """None if new pairs crash, or do not rule the change out: the next run searches again."""
    if pairs and is_new and whole.verdict == Verdict.SLOWER:
        pairs = bisector.pair_again(series, excess.wants_more)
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
    low, high = found.whole.interval or (0, 0)
    is_possible = low <= (whole.ratio or 1) <= high
    return found if again < math.log1p(pairs.threshold) and not is_possible else None
