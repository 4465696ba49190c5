from pytensor_bench.cli.options import Options
from pytensor_bench.measure import catalogue, side_by_side
from pytensor_bench.model.coverage import exit_code_alone
from pytensor_bench.reports import standings
from pytensor_bench.reports.noise import noted
from pytensor_bench.stats.standings import rank
from pytensor_bench.system.errors import BenchError

_CALLS = ("backend", "unwrapped", "gpu", "direct")


def backends(revision: str | None, options: Options) -> int:
    target = options.target(revision)
    selected = options.selection("full").of(target)
    chosen = [each for each in selected if each.role in _CALLS or each.metric != "time"]
    if not chosen:
        raise BenchError(
            "Life-cycle benchmarks and counts have no direct implementation to stand beside. "
            "Measure them with `pytensor-bench run`."
        )
    # Every backend's row has its own column for the unwrapped call.
    rows = [each for each in catalogue.with_direct(target, chosen) if each.role != "unwrapped"]
    options.load_files(target, rows)
    timings, versions = side_by_side.measure(target, rows)
    report = standings.report(target.label, rank(timings), versions)
    options.deliver(noted(report))
    return exit_code_alone(timing.outcome for workload in timings for timing in workload)
