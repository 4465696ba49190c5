from dataclasses import replace
from pathlib import Path

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options, check_writable, concluded
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.explain import reproduction
from pytensor_bench.explain.causes import explain_causes
from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.explain.reproduction import Reproduction
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.target import Target
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.plans.bisect import Bisection, Bisector
from pytensor_bench.reports import bisection
from pytensor_bench.reports.noise import noted
from pytensor_bench.signatures.code import InstalledCode
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.site import explanation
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
    sources = options.sources()
    if options.pytest_paths:
        sources = (
            options.tests()
            .on(Target(ensure_install(history.revision(commits[-1])), sources))
            .sources
        )
    processes = Processes(history, sources)
    line = processes.line(commits)
    newest, oldest = (processes.target(line[end]) for end in (-1, 0))
    if not (built := [end for end in (newest, oldest) if isinstance(end, Target)]):
        raise BenchError(f"Neither end of the range can be measured: {vars(newest)['reason']}")
    with options.scheduled(processes) as scheduler:
        selected = replace(options.selection("core"), subject=history.project).of(built[0])
        options.try_files(built[0], selected, *built[1:])
        chosen = sides.to_pair([each for each in selected if each.role != "direct"], options)
        if not chosen:
            raise BenchError(
                "A direct implementation holds no PyTensor, so no commit can change it. "
                "Name another."
            )
        code = None if times_all else InstalledCode(processes, Signer(True, scheduler.seconds_left))
        bisector = Bisector(scheduler, history, commits, code, options.threshold)
        ends = bisector.ends(chosen)
        traced = [bisector.trace(row.series, row.judgement, row.answer.pairs) for row in ends]
    explained: dict[tuple[str, str], Evidence] = {}
    if explains:
        explain_causes(processes, bisector, traced, explained)
    if page and explained:
        write_atomically(page, explanation.page(next(iter(explained.values()))))
    reproductions = _reproductions(processes, bisector, traced) if options.markdown_file else {}
    report = bisection.report(history, traced, explained, options.repeated(), reproductions)
    options.deliver(noted(report))
    # As with grep, finding what was looked for is success.
    if any(each.causes for each in traced):
        return 0
    if new := [each.series.name for each in traced if each.whole.verdict == Verdict.NEW]:
        raise BenchError(
            f"{first_of(new)} can't run on {good}, so the ends can't be compared. Start the range "
            "at a later commit, or take an older copy of the tests with --tests-from."
        )
    wholes = ((each.series.name, each.whole) for each in traced)
    return concluded([], Coverage.of(wholes, not scheduler.has_time()).complaint()) or 1


def _reproductions(
    processes: Processes, bisector: Bisector, traced: list[Bisection]
) -> dict[tuple[str, str], Reproduction]:
    """For the worst series of each pair of commits."""
    found = [(each.series, cause) for each in traced for cause in each.causes]
    made = {}
    for series, cause in sorted(found, key=lambda pair: pair[1].badness):
        if (cause.before, cause.after) not in made and (
            sides := processes.placed(bisector.question_of(series, cause))
        ):
            console.note(f"Trying a script for {series.name} on {sides[1].label}")
            made[cause.before, cause.after] = reproduction.of(series, *sides)
    return made
