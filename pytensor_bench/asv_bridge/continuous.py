"""`asv continuous`: asv measures and stores as ever, and its table is then made from pairs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from asv.commands import continuous
from asv.commands.compare import Compare
from asv.console import log
from asv.repo import get_repo

from pytensor_bench.measure import budgets, catalogue, pairing
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.measure.pairing import Comparison
from pytensor_bench.plans import keep
from pytensor_bench.stats import unfinished
from pytensor_bench.stats.rows import Row
from pytensor_bench.store import records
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
    comparisons = _paired(conf, base, head, list(raw), options["factor"] - 1)
    if made := {each.series: each.pairs for each in comparisons if each.pairs.log_ratios}:
        keep.add_pairs(Path(conf.results_dir), after[0][6], base, head, made)
    rows = {each.series.name: each.row for each in comparisons}

    log.info("Ratios and marks are from paired processes. Before is a raw time, and After follows.")
    if any(each.pairs.across_eras for each in comparisons):
        log.warning("No one era runs both sides, so code and dependencies changed together.")
    worsened, improved = Compare.print_table(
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
    worsened |= any(row.verdict in ("slower", "broken") for row in rows.values())
    judged = {each.series.name: (rows[each.series.name], each.pairs) for each in comparisons}
    if not worsened and (complaint := unfinished.why_not_done(judged)):
        # asv would go on to say that nothing has changed.
        log.error(printable(complaint))
        raise SystemExit(2)
    return worsened, improved


def _values(results: Sequence[_Result], patterns: Sequence[str]) -> dict[str, float | None]:
    """Of the selected series. The others may hold a value from an earlier run."""
    return {
        name: value
        for benchmark, params, values, *_ in results
        for name, value in zip(records.series_of(benchmark, params), values, strict=True)
        if any(re.search(pattern, name) for pattern in patterns)
    }


def _paired(
    conf: Any, base: str, head: str, names: list[str], threshold: float
) -> list[Comparison]:
    old, new = Measurer(get_repo(conf).history, conf.sources).sides(base, head)
    chosen = [series for series in catalogue.all_series(new) if series.name in names]
    comparisons = pairing.new_comparisons(chosen, old, new, old.era != new.era, max(0, threshold))
    pairing.settle(comparisons, budgets.for_comparison(chosen))
    return comparisons


def _judged(
    results: Sequence[_Result],
    rows: Mapping[str, Row],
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
            place = int(is_head and row is not None and row.verdict in ("slower", "faster"))
            shown.append(value)
            statistics.append({"ci_99_a": place, "ci_99_b": place, "q_25": 0, "q_75": 0})
        yield benchmark, params, shown, statistics, None, *rest
