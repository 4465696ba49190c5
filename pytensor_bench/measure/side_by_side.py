"""Every implementation of each workload on one revision, timed in turns."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence

from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool, imported_by
from pytensor_bench.model.series import Series
from pytensor_bench.stats.standings import Timing
from pytensor_bench.system import console


def measure(
    target: Target, chosen: Sequence[Series], may_start: Callable[[], bool] = lambda: True
) -> tuple[list[list[Timing]], dict[str, str]]:
    """Return the timings by workload, and the versions that were imported."""
    by_workload = defaultdict(list)
    for series in chosen:
        by_workload[series.workload].append(series)
    timings = []
    with contextlib.ExitStack() as stack:
        # A process for each library, so that none runs with another's threads and hooks.
        pools = {series.library: WorkerPool(target) for series in chosen}
        for pool in pools.values():
            stack.enter_context(pool)
        for members in console.track(by_workload.values(), "Timing the workloads"):
            if not may_start():
                break
            whole = [Participant(pools[series.library], series) for series in members]
            bare = {
                series: Participant(pools[series.library], series, unwrapped=True)
                for series in members
                if series.can_unwrap
            }
            take_turns([*whole, *bare.values()])
            timings.append(
                [_timing(participant, bare.get(participant.series)) for participant in whole]
            )
    return timings, imported_by(pools.values())


def _timing(whole: Participant, bare: Participant | None) -> Timing:
    return Timing(whole.series, whole.outcome, whole.samples, bare.samples if bare else [])
