from pytensor_bench.commands.options import Options
from pytensor_bench.measuring import checking
from pytensor_bench.measuring.series import exit_code
from pytensor_bench.reports import outcomes


def check(revision: str | None, options: Options) -> int:
    target = options.target(revision)
    checked = checking.check(target, options.choose(target, "full"))
    report = outcomes.check_report(target.label, checked.outcomes, checked.versions)
    report.deliver(options.json_file, options.markdown_file)
    return exit_code(checked.outcomes.values())
