from pytensor_bench._cli.options import Options
from pytensor_bench._measure import catalogue, dispatch_costs
from pytensor_bench._measure.target import Target
from pytensor_bench._model.series import exit_code
from pytensor_bench._revisions.revision import Libraries
from pytensor_bench._system.errors import BenchError
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.reports._dispatch_costs import report
from pytensor_bench.reports._noise import noted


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
    return exit_code(cost.outcome for cost in costs)
