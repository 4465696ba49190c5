import time
from typing import Any

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options
from pytensor_bench.cli.sides import Sides
from pytensor_bench.measure import pairing, waves
from pytensor_bench.model.series import Outcome
from pytensor_bench.reports.comparison import data_of, report, with_affected
from pytensor_bench.signatures import affected
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnbuildableError

_NOT_THE_COMMITS = Outcome(
    "skipped", "it holds no PyTensor: name a library with --base-with or --head-with"
)


def compare(base: str, head: str, from_merge_base: bool, options: Options) -> int:
    started = time.monotonic()
    if from_merge_base:
        base = revision_names.merge_base(base, head, options.repo)
    before, after = revision_names.pair(base, head, options.repo)
    failure = None
    try:
        ready = sides.prepare(before, after, options)
    except UnbuildableError as error:
        # If the base is at fault, this raises it again.
        ready, failure = sides.prepare(before, before, options), Outcome("broken", str(error))
    command = ["pytensor-bench", "compare", base, head, *options.repeated()]
    if options.only_affected and not failure:
        data = _of_affected(ready, command, started, options)
    else:
        data = _of_all(ready, command, failure, options)
    if failure:
        data["head"] |= {"label": after.label, "version": str(after.version)}
    options.deliver(report(data))
    code = _exit_code([row["verdict"] for row in data["results"]], data["not_done"])
    if code == 2:
        console.note(f"error: {data['not_done']}")
    return code


def _of_all(
    ready: Sides, command: list[str], failure: Outcome | None, options: Options
) -> dict[str, Any]:
    comparisons, started = ready.comparisons(ready.series, options), time.monotonic()
    for comparison in comparisons:
        if failure:
            skip = comparison.series.skip
            comparison.outcomes = (
                (Outcome("skipped", skip),) * 2 if skip else (Outcome("ok"), failure)
            )
        elif comparison.series.subject != "pytensor" and not (
            options.base_with or options.head_with
        ):
            comparison.outcomes = _NOT_THE_COMMITS, _NOT_THE_COMMITS
    versions = pairing.settle(comparisons, options.budget_for(ready.series))
    return dict(data_of(comparisons, versions, command, time.monotonic() - started))


def _of_affected(
    ready: Sides, command: list[str], started: float, options: Options
) -> dict[str, Any]:
    found = affected.between(Signer(), ready.base, ready.head, ready.series)
    edited = options.tests().edited(ready.base, ready.head)
    found = found.with_edited(
        s.name for s in ready.series if s.benchmark.rpartition(".")[0] in edited
    )
    planned = waves.plan(ready.series, found, bool(options.budget), bool(options.soft_limit))
    # Only those that may be timed share the error rate.
    timed = ready.comparisons([*planned.first, *planned.others], options)
    names = {each.series.name for each in timed}
    comparisons = timed + ready.comparisons(
        [s for s in ready.series if s.name not in names], options
    )
    for each in comparisons:
        skip = each.series.skip or found.skipping.get(each.series.name)
        if skip and not found.differences[each.series.name]:
            each.outcomes = (Outcome("skipped", skip),) * 2
        elif reason := found.failing.get(each.series.name):
            each.outcomes = (Outcome("broken", reason),) * 2
    spent = time.monotonic() - started
    versions = waves.settle(
        comparisons, found, planned, options.budget, spent, soft_limit=options.soft_limit
    )
    seconds = time.monotonic() - started
    data = data_of(comparisons, versions, command, seconds, options.tests().implied_options())
    return with_affected(data, found, planned)


def _exit_code(verdicts: list[str], not_done: str | None) -> int:
    return 1 if {"slower", "broken"} & set(verdicts) else 2 if not_done else 0
