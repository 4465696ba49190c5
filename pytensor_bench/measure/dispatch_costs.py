"""What dispatch costs: a call through it and a bare one in turns, in several new processes."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.system import console

PROCESSES = 5


@dataclass
class Cost:
    workload: str
    outcome: Outcome = field(default_factory=lambda: Outcome("ok"))
    # One for each process.
    bare: list[float] = field(default_factory=list)
    differences: list[float] = field(default_factory=list)


def measure(target: Target, calls: Sequence[Series]) -> tuple[list[Cost], dict[str, str]]:
    """`calls` has both the layered and the bare series of each workload."""
    by_role: dict[str, dict[str, Series]] = defaultdict(dict)
    for series in calls:
        by_role[series.workload][series.role] = series
    costs = [Cost(workload) for workload in by_role]
    versions: dict[str, str] = {}
    for _ in console.track(range(PROCESSES), "Timing in new processes"):
        with WorkerPool(target) as pool:
            for cost in costs:
                if cost.outcome.status == "ok":
                    twins = by_role[cost.workload]
                    _add(
                        cost, Participant(pool, twins["layered"]), Participant(pool, twins["bare"])
                    )
            versions |= pool.versions
    return costs, versions


def _add(cost: Cost, layered: Participant, bare: Participant) -> None:
    take_turns([layered, bare])
    cost.outcome = bare.outcome if layered.outcome.status == "ok" else layered.outcome
    if cost.outcome.status == "ok":
        rounds = zip(layered.samples, bare.samples, strict=True)
        cost.differences.append(statistics.median(through - plain for through, plain in rounds))
        cost.bare.append(statistics.median(bare.samples))
