from pytensor_bench.commands.options import Options
from pytensor_bench.errors import BenchError
from pytensor_bench.measuring import catalogue, side_by_side
from pytensor_bench.measuring.series import exit_code
from pytensor_bench.reports import standings
from pytensor_bench.verdicts.standings import rank

_CALLS = ("backend", "unwrapped", "gpu", "direct")


def backends(revision: str | None, options: Options) -> int:
    target = options.target(revision)
    chosen = [series for series in options.choose(target, "full") if series.role in _CALLS]
    if not chosen:
        raise BenchError(
            "Life-cycle benchmarks and counts have no direct implementation to stand beside. "
            "Measure them with `pytensor-bench run`."
        )
    # A table needs its yardsticks, whichever rows were named. torch's would need an install.
    workloads = {series.workload for series in chosen}
    layers = {None, *(series.layer for series in chosen)}
    rows = [
        series
        for series in catalogue.all_series(target)
        if series.workload in workloads
        and (series in chosen or (series.role == "direct" and series.layer in layers))
        # Every backend's row has its own column for this.
        and series.role not in ("unwrapped", "instructions")
    ]
    timings, versions = side_by_side.measure(target, rows)
    report = standings.report(target.label, rank(timings), versions)
    report.deliver(options.json_file, options.markdown_file)
    return exit_code(timing.outcome for workload in timings for timing in workload)
