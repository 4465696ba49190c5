"""Timing a few identical series anyway, since a wrong "identical" would hide a change for good."""

import random

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.measure import budgets, pairing
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.plans.job import Job
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError, UnbuildableError
from pytensor_bench.system.units import change, count

_HOW_MANY = 3
# It is asked every night, and an alarm that is false would cost the trust in all signatures.
_ERROR_RATE = REPORT_ERROR_RATE / 100


def fault_among(job: Job, commit: str) -> str | None:
    """Pair each with the oldest commit that it is said to be identical to, and say what differs."""
    comparisons = []
    for base, head in _sample(job, commit):
        series = job.series[head.series]
        pairs = pairing.new_pairs(series, _ERROR_RATE / job.shards, False, job.threshold)
        try:
            sides = job.measurer.target(base.commit), job.measurer.target(head.commit)
        except (UnavailableError, UnbuildableError):
            continue
        comparisons.append(Comparison(series, *sides, pairs))
    if not comparisons:
        return None
    console.note(f"Timing {count(len(comparisons), 'identical series')} as a check")
    seconds = budgets.for_comparison([each.series for each in comparisons]).seconds
    budget = Budget(seconds, is_elastic=True, most_seconds=5 * seconds)
    job.measurer.settle(comparisons, budget, lambda: None, is_quiet=True)
    for each in comparisons:
        if each.row.verdict in ("slower", "faster"):
            return (
                f"{each.series.name} reads {change(each.row.ratio, each.row.interval)} from "
                f"{each.base.label} to {each.head.label}, though its signatures are equal. That is "
                "a fault of pytensor-bench: please report it. `bisect --time-all` finds the commit."
            )
    return None


def _sample(job: Job, commit: str) -> list[tuple[Point, Point]]:
    """Another few for each commit. Those that are slow to pair are left out."""
    found = []
    for name, points in sorted(job.timeline().points.items()):
        series, base = job.series[name], points.get(commit)
        while base and base.twin:
            base = base.twin
        if base and base.commit != commit and series.role == "backend" and not series.layer:
            found.append((base, points[commit]))
    return random.Random(commit).sample(found, min(_HOW_MANY, len(found)))
