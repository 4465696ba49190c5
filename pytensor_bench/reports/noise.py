"""What a report of timings says of the protections against noise that its machine lacks."""

from collections.abc import Sequence

from pytensor_bench.reports.document import Block, Report
from pytensor_bench.system import platforms


def warning(lacking: Sequence[str]) -> list[Block]:
    if not lacking:
        return []
    return [
        f"This machine lacks some protections against noise: {'; '.join(lacking)}. Times vary "
        "more here, so more pairs are needed, and more series end inconclusive."
    ]


def noted(report: Report) -> Report:
    lacking = platforms.lacking()
    terminal, markdown = ([*each, *warning(lacking)] for each in (report.terminal, report.markdown))
    return Report(terminal, markdown, {**report.data, "lacking": lacking})
