"""The error rates of `watch`, over simulated months and years."""

from collections.abc import Iterator

from pytensor_bench.system.units import count
from scripts.calibration.comparing import Row
from scripts.simulation import year
from scripts.simulation.machine import PROCESSES
from scripts.simulation.rates import has_alert

_MONTHS, _SERIES = 100, 400
_RATIOS_AND_NIGHTS = (1.02, 30), (1.03, 30), (1.04, 1), (1.05, 1), (1.05, 30), (1.1, 1)


def slowdowns() -> Iterator[Row]:
    for process in PROCESSES:
        for ratio, nights in _RATIOS_AND_NIGHTS:
            alerts = sum(has_alert(nights, process, seed, ratio=ratio) for seed in range(_MONTHS))
            case = f"{process} processes, {ratio - 1:.0%} slower, {count(nights, 'night')}"
            yield case, "watch", f"an alert in {alerts} of {_MONTHS}", ""
        alerts = sum(has_alert(365, process, seed, flukes=True) for seed in range(10))
        yield f"{process} processes, a fluke every night", "watch", f"in {alerts} of 10 years", ""


def unchanged_years(years: int) -> Iterator[Row]:
    for seed in range(years):
        found = "an alert" if has_alert(365, "quiet", seed, _SERIES) else "no alert"
        yield f"{_SERIES} unchanged series, year {seed + 1}", "watch", found, ""


def eventful_years(years: int) -> Iterator[Row]:
    played = [year.play(seed) for seed in range(years)]
    regressions = sum(len(each.guilty) for each in played)
    alerts = sum(len(each.project.store.state.alerts) for each in played)
    yield (
        f"{years} years of every event",
        "watch",
        f"{alerts} alerts, {regressions} regressions",
        "",
    )
