from pathlib import Path

from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options, check_writable
from pytensor_bench.explain.evidence import gather
from pytensor_bench.measure import pairing
from pytensor_bench.model.series import Series
from pytensor_bench.reports.explanation import report
from pytensor_bench.reports.noise import noted
from pytensor_bench.site import explanation
from pytensor_bench.stats.rows import badness
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.storage import write_atomically

_MOST_TO_CHOOSE_FROM = 12


def explain(base: str, head: str, page: Path | None, options: Options) -> int:
    """Of a few series, such as one method's parameters, it takes the one that changed most."""
    if not (options.patterns or options.workload_files or options.pytest_paths):
        raise BenchError("explain takes one benchmark. Name it with -b, --workload or --pytest.")
    if page:
        check_writable(page)
    ready = sides.prepare(*revision_names.pair(base, head, options.repo), options)
    chosen = _few(ready.series)
    comparisons = ready.comparisons(chosen, options)
    pairing.settle(comparisons, options.budget_for(chosen))
    rows = {each.series: each.row for each in comparisons}

    def interest(series: Series) -> tuple[bool, tuple[int, float]]:
        row = rows[series]
        return row.verdict in ("inconclusive", "skipped"), badness(row.verdict, row.ratio)

    series = min(rows, key=interest)
    if rows[series].verdict == "skipped":
        raise BenchError(f"{series.name} runs on neither side: {rows[series].reason}.")
    placed = next(each.sides for each in comparisons if each.series == series)
    evidence = gather(series, *placed, rows[series])
    if page:
        write_atomically(page, explanation.page(evidence))
    options.deliver(noted(report(evidence)))
    return 0


def _few(selected: list[Series]) -> list[Series]:
    chosen = [series for series in selected if series.role == "backend"] or selected
    if len(chosen) > _MOST_TO_CHOOSE_FROM:
        raise BenchError(
            f"{len(chosen)} benchmarks match, and explain takes one. Narrow -b, as in "
            f"-b {chosen[0].benchmark}."
        )
    return chosen
