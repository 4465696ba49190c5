from pathlib import Path

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options, check_writable, concluded
from pytensor_bench.explain.evidence import gather
from pytensor_bench.measure.processes import Processes
from pytensor_bench.model.series import OK, Series
from pytensor_bench.model.verdict import Verdict, badness
from pytensor_bench.plans.compare import Row, compare
from pytensor_bench.reports.explanation import report
from pytensor_bench.reports.noise import noted
from pytensor_bench.site import explanation
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.storage import write_atomically

_MOST_TO_CHOOSE_FROM = 12


def explain(base: str, head: str, page: Path | None, options: Options) -> int:
    """Of a few series, such as one method's parameters, it takes the one that changed most."""
    if not (options.patterns or options.workload_files or options.pytest_paths):
        raise BenchError("explain takes one benchmark. Name it with -b, --workload or --pytest.")
    if page:
        check_writable(page)
    revisions, processes = revision_names.pair(base, head, options.repo), Processes()
    sides.install(*revisions)
    with options.scheduled(processes) as scheduler:
        ready = sides.prepare(*revisions, options)
        ends = ready.base, ready.head
        rows, coverage = compare(scheduler, _few(ready.series), ends, options.threshold)

    def interest(row: Row) -> tuple[bool, bool, tuple[int, float]]:
        judged = row.judgement
        is_told = judged.is_change or judged.verdict == Verdict.UNCHANGED
        return (
            not is_told,
            not row.answer.runs and not is_told,
            badness(judged.verdict, judged.ratio),
        )

    row = min(rows, key=interest)
    placed = processes.placed(row.answer.question)
    if not (placed and OK in row.answer.outcomes) or row.judgement.verdict == Verdict.UNMEASURED:
        raise BenchError(f"{row.series.name} runs on neither side: {row.judgement.reason}.")
    evidence = gather(row.series, *placed, row.judgement)
    if page:
        write_atomically(page, explanation.page(evidence))
    options.deliver(noted(report(evidence)))
    return concluded([each.judgement.verdict for each in rows], coverage.complaint())


def _few(selected: list[Series]) -> list[Series]:
    chosen = [series for series in selected if series.role == "backend"] or selected
    if len(chosen) > _MOST_TO_CHOOSE_FROM:
        raise BenchError(
            f"{len(chosen)} benchmarks match, and explain takes one. Narrow -b, as in "
            f"-b {chosen[0].benchmark}."
        )
    return chosen
