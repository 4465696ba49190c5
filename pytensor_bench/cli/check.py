from dataclasses import replace

from pytensor_bench.cli.options import Options
from pytensor_bench.measure import checks
from pytensor_bench.model.coverage import exit_code_alone
from pytensor_bench.reports import outcomes


def check(revision: str | None, options: Options, timeout: float | None = None) -> int:
    target = options.target(revision)
    chosen = options.selection("full").of(target)
    options.load_files(target, chosen)
    checked = checks.check(target, [replace(s, timeout=timeout or s.timeout) for s in chosen])
    report = outcomes.check_report(target.label, checked.outcomes, checked.versions)
    options.deliver(report)
    return exit_code_alone(checked.outcomes.values())
