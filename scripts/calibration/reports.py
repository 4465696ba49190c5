"""The error rates of `compare`, over simulated reports."""

from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor

from scripts.calibration.comparing import Row
from scripts.simulation import reports
from scripts.simulation.machine import PROCESSES

_SERIES = 300


def error_rates(trials: int) -> Iterator[Row]:
    with ProcessPoolExecutor() as cores:
        cases: dict[tuple[str, str, str], Future[int]] = {}
        for name in PROCESSES:
            own = name, _SERIES, trials
            cases |= {
                (name, "one 30% slower, any budget", "exit 0"): cores.submit(
                    reports.passed, *own, 1.3, True
                ),
                (name, "one 10% slower, no budget", "exit 0"): cores.submit(
                    reports.passed, *own, 1.1, False
                ),
                (name, "no change, any budget", "an alarm"): cores.submit(
                    reports.false_alarms, *own
                ),
            }
        for (name, case, event), found in cases.items():
            title = f"{_SERIES} series, {name} processes, {case}"
            yield title, "compare", f"{event} in {found.result()} of {trials}", ""
