from pytensor_bench.commands.options import Options
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.errors import BenchError
from pytensor_bench.histories.revisions import Libraries
from pytensor_bench.measuring import catalogue, layer_costs
from pytensor_bench.measuring.series import exit_code
from pytensor_bench.measuring.target import Target
from pytensor_bench.reports.layer_costs import report


def dispatch(options: Options) -> int:
    install = ensure_install(Libraries.locked(), requirements=options.head_with)
    target = Target(install, options.sources())
    workloads = {series.workload for series in options.choose(target, "full")}
    calls = [
        series
        for series in catalogue.all_series(target)
        if series.workload in workloads and series.role in ("layered", "bare")
    ]
    if not calls:
        raise BenchError(
            "No dispatch benchmark matches. `pytensor-bench list -b ^dispatch` has them."
        )
    costs, versions = layer_costs.measure(target, calls)
    report(costs, versions).deliver(options.json_file, options.markdown_file)
    return exit_code(cost.outcome for cost in costs)
