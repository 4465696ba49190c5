"""Timing each workload beside its direct implementations once. Steady times then move the gap."""

from collections import defaultdict
from collections.abc import Collection

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.measure import catalogue, side_by_side
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import At
from pytensor_bench.measure.target import Target
from pytensor_bench.plans.job import Job
from pytensor_bench.stats import standings

# They share their processes, and an interruption loses them all.
_WORKLOADS_AT_ONCE = 8


def place(job: Job, processes: Processes, commits: Collection[str]) -> None:
    wanted: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for name, by_commit in job.timeline().points.items():
        series, points = job.series[name], by_commit.values()
        own = [point for point in points if point.is_ok and point.commit in commits]
        if series.role == "backend" and own and not any(point.standing for point in points):
            wanted[own[-1].commit][series.workload].append(own[-1])
    for commit, by_workload in wanted.items():
        waiting = list(by_workload.values())
        for start in range(0, len(waiting), _WORKLOADS_AT_ONCE):
            if job.scheduler.has_time() and isinstance(at := processes.target(At(commit)), Target):
                _place(job, at, waiting[start : start + _WORKLOADS_AT_ONCE])


def _place(job: Job, target: Target, workloads: list[list[Point]]) -> None:
    members = [job.series[point.series] for points in workloads for point in points]
    chosen = catalogue.with_direct(target, members)
    with_direct = {series.workload for series in chosen if series.role == "direct"}
    chosen = [series for series in chosen if series.workload in with_direct]
    timings, _ = side_by_side.measure(target, chosen, job.scheduler.has_time)
    rows = [row for standing in standings.rank(timings) for row in standing.rows]
    for point, *_ in workloads:
        workload = job.series[point.series].workload
        if own := {
            r.series: r.seconds for r in rows if r.series.workload == workload and r.seconds
        }:
            with job.store.editing(point.record) as notes:
                notes.standings |= {series.name: seconds for series, seconds in own.items()}
                notes.standing_versions |= {series.name: series.version for series in own}
