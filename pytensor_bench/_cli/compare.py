import time

from pytensor_bench._cli import revision_names, sides
from pytensor_bench._cli.options import Options
from pytensor_bench._cli.sides import Sides
from pytensor_bench._measure import pairing
from pytensor_bench._measure.pairing import Comparison
from pytensor_bench._model.series import Outcome
from pytensor_bench._system import console
from pytensor_bench._system.errors import UnbuildableError
from pytensor_bench.reports.comparison import data_of, report

_NOT_THE_COMMITS = Outcome(
    "skipped", "it holds no PyTensor: name a library with --base-with or --head-with"
)


def compare(base: str, head: str, from_merge_base: bool, options: Options) -> int:
    if from_merge_base:
        base = revision_names.merge_base(base, head, options.repo)
    before, after = revision_names.pair(base, head, options.repo)
    failure = None
    try:
        ready = sides.prepare(before, after, options)
    except UnbuildableError as error:
        # If the base is at fault, this raises it again.
        ready, failure = sides.prepare(before, before, options), Outcome("broken", str(error))
    comparisons = _comparisons(ready, options)
    started = time.monotonic()
    if failure:
        for comparison in comparisons:
            skip = comparison.series.skip
            comparison.outcomes = (
                (Outcome("skipped", skip),) * 2 if skip else (Outcome("ok"), failure)
            )
    versions = pairing.settle(comparisons, options.budget_for(ready.series))
    command = ["pytensor-bench", "compare", base, head, *options.repeated()]
    data = dict(data_of(comparisons, versions, command, time.monotonic() - started))
    if failure:
        data["head"] |= {"label": after.label, "version": str(after.version)}
    report(data).deliver(options.json_file, options.markdown_file)
    code = _exit_code([row["verdict"] for row in data["results"]], data["not_done"])
    if code == 2:
        console.note(f"error: {data['not_done']}")
    return code


def _comparisons(ready: Sides, options: Options) -> list[Comparison]:
    comparisons = ready.comparisons(ready.series, options)
    for comparison in comparisons:
        if comparison.series.subject != "pytensor" and not (options.base_with or options.head_with):
            comparison.outcomes = _NOT_THE_COMMITS, _NOT_THE_COMMITS
    return comparisons


def _exit_code(verdicts: list[str], not_done: str | None) -> int:
    return 1 if {"slower", "broken"} & set(verdicts) else 2 if not_done else 0
