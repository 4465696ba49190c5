import math
from dataclasses import replace
from pathlib import Path

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options, check_writable
from pytensor_bench.explain import reproduction
from pytensor_bench.explain.causes import explain_causes
from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.explain.reproduction import Reproduction
from pytensor_bench.measure import budgets
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.measure.pairing import Budget
from pytensor_bench.plans.bisector import Bisection, Bisector
from pytensor_bench.reports import bisection
from pytensor_bench.reports.noise import noted
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.site import explanation
from pytensor_bench.stats import unfinished
from pytensor_bench.stats.pairs import is_undecided
from pytensor_bench.stats.rows import NEW
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.storage import write_atomically
from pytensor_bench.system.units import first_of


def bisect(
    span: str, page: Path | None, explains: bool, options: Options, times_all: bool = False
) -> int:
    good, dots, bad = span.partition("..")
    if not (good and dots):
        raise BenchError(f"{span} is not a range. Write it as GOOD..BAD, such as 3.0.7..3.4.1.")
    if page:
        check_writable(page)
    history = revision_names.history_for([good, bad or "HEAD"], options.repo, options.library)
    commits = history.from_merge_base(history.commit(good), history.commits(span))
    seconds = options.budget or math.inf
    sources = options.sources()
    if options.pytest_paths:
        sources = options.tests().on(Measurer(history, sources).target(commits[-1])).sources
    measurer = Measurer(history, sources, None if times_all else Signer(is_quiet=True))
    bisector = Bisector(measurer, commits, options.threshold, seconds)
    target = bisector.any_target()
    selected = replace(options.selection("core"), subject=history.project).of(target)
    options.try_files(target, selected, *bisector.oldest())
    chosen = sides.to_pair([each for each in selected if each.role != "direct"], options)
    if not chosen:
        raise BenchError(
            "A direct implementation holds no PyTensor, so no commit can change it. Name another."
        )
    budget = Budget(options.budget) if options.budget else budgets.for_ends(chosen)
    ends, traced = bisector.ends(chosen, budget), []
    for series, (whole, pairs) in ends.items():
        if whole.is_change:
            traced.append(bisector.trace(series, whole, pairs))
        else:
            traced.append(Bisection(series, whole, []))
    explained: dict[tuple[str, str], Evidence] = {}
    if explains:
        explain_causes(bisector, traced, explained)
    if page and explained:
        write_atomically(page, explanation.page(next(iter(explained.values()))))
    reproductions = _reproductions(bisector, traced) if options.markdown_file else {}
    report = bisection.report(history, traced, explained, options.repeated(), reproductions)
    options.deliver(noted(report))
    if any(row.verdict == "inconclusive" and is_undecided(pairs) for row, pairs in ends.values()):
        console.note("Some ends are not settled. The same command goes on with their pairs.")
    else:
        bisector.checkpoint.discard()
    if any(each.causes for each in traced):
        return 0
    rows = {each.series.name: (each.whole, ends[each.series][1]) for each in traced}
    if new := [name for name, (row, _) in rows.items() if row.verdict == NEW]:
        raise BenchError(
            f"{first_of(new)} can't run on {good}, so the ends can't be compared. Start the range "
            "at a later commit, or take an older copy of the tests with --tests-from."
        )
    if complaint := unfinished.why_not_done(rows):
        console.note(f"error: {complaint}")
        return 2
    return 1


def _reproductions(
    bisector: Bisector, traced: list[Bisection]
) -> dict[tuple[str, str], Reproduction]:
    """For the worst series of each pair of commits."""
    found = [(each.series, cause) for each in traced for cause in each.causes]
    made = {}
    for series, cause in sorted(found, key=lambda pair: pair[1].badness):
        if (cause.before, cause.after) not in made and (sides := bisector.sides_of(cause)):
            console.note(f"Trying a script for {series.name} on {sides[1].label}")
            made[cause.before, cause.after] = reproduction.of(series, *sides)
    return made
