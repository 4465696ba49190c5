"""`asv continuous`: asv measures and stores as ever, and its table is then made from pairs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from asv.commands import continuous
from asv.commands.compare import Compare
from asv.console import log
from asv.repo import get_repo

from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import At, threshold_of
from pytensor_bench.measure.scheduler import Limit
from pytensor_bench.model.coverage import Coverage, exit_code
from pytensor_bench.model.verdict import OF_SPEED, Judgement
from pytensor_bench.plans.compare import Row, compare
from pytensor_bench.store import journal, records
from pytensor_bench.system.console import printable
from pytensor_bench.system.units import change

RAW = "These are raw times, which move with the machine's load, so they confirm no change."
_run = continuous.Continuous.run_from_conf_args
# A benchmark's name, parameters, values, statistics, samples, version, machine and environment.
_Result = tuple[Any, ...]


def run(conf: Any, args: Any) -> Any:
    if args.quick or not args.use_stats:
        log.warning(RAW)
        return _run(conf, args)

    def print_table(conf: Any, base: str, head: str, **options: Any) -> Any:
        return _print_table(conf, base, head, args.bench or [""], **options)

    continuous.Compare = SimpleNamespace(print_table=print_table)
    try:
        return _run(conf, args)
    finally:
        continuous.Compare = Compare


def _print_table(
    conf: Any,
    base: str,
    head: str,
    patterns: Sequence[str],
    resultset_1: Iterable[_Result],
    resultset_2: Iterable[_Result],
    **options: Any,
) -> Any:
    before, after = list(resultset_1), list(resultset_2)
    raw = _values(before, patterns)
    paired, coverage = _paired(conf, base, head, after[0][6], list(raw), options["factor"] - 1)
    rows = {each.series.name: each.judgement for each in paired}
    log.info("Ratios and marks are from paired processes. Before is a raw time, and After follows.")
    if any(each.answer.pairs.across_eras for each in paired):
        log.warning("No one era runs both sides, so code and dependencies changed together.")
    _, improved = Compare.print_table(
        conf,
        base,
        head,
        resultset_1=_judged(before, rows, raw, is_head=False),
        resultset_2=_judged(after, rows, raw, is_head=True),
        **options,
    )
    for name, row in rows.items():
        if row.reason:
            size = change(row.ratio, row.interval)
            log.warning(printable(" ".join(f"{name}: {row.verdict} {size}, {row.reason}".split())))
    code = exit_code((row.verdict for row in rows.values()), coverage.complaint())
    if code == 2:
        # asv would go on to say that nothing has changed.
        log.error(printable(str(coverage.complaint())))
        raise SystemExit(code)
    return code == 1, improved


def _values(results: Sequence[_Result], patterns: Sequence[str]) -> dict[str, float | None]:
    """Of the selected series. The others may hold a value from an earlier run."""
    return {
        name: value
        for benchmark, params, values, *_ in results
        for name, value in zip(records.series_of(benchmark, params), values, strict=True)
        if any(re.search(pattern, name) for pattern in patterns)
    }


def _paired(
    conf: Any, base: str, head: str, machine: str, names: list[str], threshold: float
) -> tuple[list[Row], Coverage]:
    repo = get_repo(conf)
    asv_run = Run(conf, repo, [base, head], machine)
    chosen = [series for series in catalogue.all_series(asv_run.newest) if series.name in names]
    processes = Processes(repo.history, conf.sources)
    with journal.scheduled(processes, conf.workspace, Limit(is_thorough=True)) as scheduler:
        results = scheduler.evidence = asv_run.results(scheduler.evidence)
        found = compare(scheduler, chosen, (At(base), At(head)), max(0, threshold))
    # asv's --factor is 10% by default, which would hide smaller changes from the site.
    results.store.lower_thresholds([head], {s.name: threshold_of(s, None) for s in chosen})
    return found


def _judged(
    results: Sequence[_Result],
    rows: Mapping[str, Judgement],
    raw: Mapping[str, float | None],
    is_head: bool,
) -> Iterator[_Result]:
    """asv marks a row if its sides' intervals are apart, so these are apart for a change alone."""
    for benchmark, params, values, _, _, *rest in results:
        shown: list[float | None] = []
        statistics = []
        for name, own in zip(records.series_of(benchmark, params), values, strict=True):
            row, value = rows.get(name), own if name in raw else float("nan")
            if row and row.ratio:
                value = (raw[name] or 0) * (row.ratio if is_head else 1)
            elif row and row.verdict == ("broken" if is_head else "fixed"):
                value = None
            place = int(is_head and row is not None and row.verdict in OF_SPEED)
            shown.append(value)
            statistics.append({"ci_99_a": place, "ci_99_b": place, "q_25": 0, "q_75": 0})
        yield benchmark, params, shown, statistics, None, *rest
