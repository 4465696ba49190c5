"""Seeded nights of the real jobs. `scripts/calibrate nights` plays many more."""

import pytest

from scripts.simulation.machine import PROCESSES
from scripts.simulation.rates import has_alert


@pytest.mark.slow
@pytest.mark.parametrize("process", PROCESSES)
def test_two_percent_alerts_in_at_most_one_month_in_twenty(process):
    assert sum(has_alert(30, process, seed, ratio=1.02) for seed in range(20)) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("process", PROCESSES)
def test_ten_years_worth_of_flukes_in_the_first_pairs_raise_nothing(process):
    """However many series there are, the verdict rule allows a fluke in one night of a hundred."""
    assert not has_alert(2 * 3650 // 100, process, 0, flukes=True)


@pytest.mark.slow
def test_a_week_of_four_hundred_unchanged_series_raises_nothing():
    assert not has_alert(7, "quiet", 0, series=400)


@pytest.mark.parametrize(("process", "ratio"), [("quiet", 1.05), ("noisy", 1.15), ("bimodal", 1.3)])
def test_a_real_slowdown_is_raised_on_its_first_night(process, ratio):
    assert sum(has_alert(1, process, seed, ratio=ratio) for seed in range(40)) >= 38


def test_slowdowns_below_the_threshold_alert_once_they_add_up(project, push):
    opened = []
    for _ in range(6):
        push(a=1.015)
        opened += project.watch()[0]
    assert 1 <= len(opened) <= 2
