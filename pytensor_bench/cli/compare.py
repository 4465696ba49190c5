import time
from dataclasses import replace

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options, concluded
from pytensor_bench.cli.sides import Sides
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.pytest_tests import USUAL_PATH
from pytensor_bench.measure.scheduler import Scheduler
from pytensor_bench.model.series import OK, NoBuild, Outcome
from pytensor_bench.plans import compare as plan
from pytensor_bench.plans.compare import Known
from pytensor_bench.reports import comparison
from pytensor_bench.signatures import affected
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.signatures.signer import Signer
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
        sides.install(before, after)
    except UnbuildableError as error:
        failure = NoBuild.of(error)
    with options.scheduled(Processes()) as scheduler:
        # If the base is at fault, this raises it again.
        ready = sides.prepare(before, before if failure else after, options)
        edited = options.tests().edited(ready.base, ready.head, ready.series)
        found = None
        if options.only_affected and not failure:
            found = _affected(ready, edited, scheduler, options)
        chosen = [s for s in ready.series if not found or s.name in found.differences]
        known = replace(
            _by_signatures(found) if found else _without(ready, failure, options), edited=edited
        )
        rows, coverage = plan.compare(
            scheduler, chosen, (ready.base, ready.head), options.threshold, known
        )
    if reason := ready.head.sources.lost_tests:
        coverage = coverage.without(USUAL_PATH, reason)
    command = ["pytensor-bench", "compare", base, head, *options.repeated(), "--fresh"]
    for_tests = options.tests().implied_options()
    data = comparison.data_of(ready.base, ready.head, rows, coverage, command, for_tests)
    data |= comparison.of_signatures(data, found) if found else {}
    data["seconds"] = round(time.monotonic() - started, 1)
    if failure:
        data["head"] |= {"label": after.label, "version": str(after.version)}
    options.deliver(comparison.report(data))
    return concluded((row.judgement.verdict for row in rows), coverage.complaint())


def _affected(ready: Sides, edited: set[str], scheduler: Scheduler, options: Options) -> Affected:
    signer = Signer(seconds_left=scheduler.seconds_left)
    has_panel = options.is_whole and not all(series.is_stage for series in ready.series)
    panel = {series.name for series in Selection("panel").of(ready.head)} if has_panel else None
    return affected.between(signer, ready.base, ready.head, ready.series, edited, panel)


def _by_signatures(found: Affected) -> Known:
    identical = {name for name in found.differences if not found.is_timed(name)}
    return Known(identical, {name: (each, each) for name, each in found.not_running.items()})


def _without(ready: Sides, failure: Outcome | None, options: Options) -> Known:
    """What is known without signatures."""
    if failure:
        skips = {
            each.name: (Outcome("skipped", each.skip),) * 2 for each in ready.series if each.skip
        }
        return Known(outcomes={each.name: (OK, failure) for each in ready.series} | skips)
    if options.base_with or options.head_with:
        return Known()
    others = (each.name for each in ready.series if each.subject != "pytensor")
    return Known(outcomes=dict.fromkeys(others, (_NOT_THE_COMMITS, _NOT_THE_COMMITS)))
