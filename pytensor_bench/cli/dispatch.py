from pytensor_bench.cli.options import Options
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue, dispatch_costs
from pytensor_bench.measure.target import Target
from pytensor_bench.model.coverage import exit_code_alone
from pytensor_bench.reports.dispatch_costs import report
from pytensor_bench.reports.noise import noted
from pytensor_bench.revisions.revision import Libraries
from pytensor_bench.system.errors import BenchError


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
    costs, versions = dispatch_costs.measure(target, calls)
    options.deliver(noted(report(costs, versions)))
    return exit_code_alone(cost.outcome for cost in costs)
