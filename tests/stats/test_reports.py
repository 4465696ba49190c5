"""Seeded simulations of whole reports. `scripts/calibrate simulated` runs many more."""

import math
import random

import pytest

from scripts.calibration import simulation
from scripts.calibration.simulation import CALLS, PROCESSES, report

# By the number of rows.
REPORTS = {1: 100, 5: 20, 40: 2, 400: 1}
# Two speeds are the hardest case for the rule.
EACH_PROCESS = pytest.mark.parametrize(
    "process", [pytest.param(p, marks=[pytest.mark.slow] * (p != "bimodal")) for p in PROCESSES]
)


def over_the_grid(count, process, reports):
    cells = [(rows, call) for rows in reports for call in (CALLS if rows < 400 else CALLS[-1:])]
    found = sum(count(process, rows, call, reports[rows]) for rows, call in cells)
    return found, [rows for rows, _ in cells for _ in range(reports[rows])]


@EACH_PROCESS
def test_at_most_one_report_in_a_hundred_alarms_on_no_change(process):
    alarms, reports = over_the_grid(simulation.false_alarms, process, REPORTS)
    assert alarms <= len(reports) / 100


@EACH_PROCESS
def test_twice_the_threshold_is_unchanged_at_most_once_in_two_hundred(process):
    hidden, reports = over_the_grid(simulation.hidden, process, {1: 40, 5: 8, 40: 2})
    assert hidden <= sum(reports) / 200


@pytest.mark.parametrize("process", PROCESSES)
def test_twice_the_time_or_more_never_exits_zero(process):
    assert over_the_grid(simulation.passed, process, {1: 12, 5: 12, 40: 3, 400: 1})[0] == 0


def test_a_head_that_sleeps_five_seconds_is_slower_after_the_fewest_pairs():
    made = report(random.Random(0), PROCESSES["noisy"], 24e-6, [1, 1, 210_000, 1, 1])
    assert (made.exit_code, made.verdicts[2], made.pairs[2]) == (1, "slower", 3)


def test_without_a_budget_a_change_under_load_is_pursued_until_it_is_settled():
    rng = random.Random(1)
    made = [report(rng, lambda rng: rng.gauss(0, 0.2), 0.5, [1.4, 1, 1]) for _ in range(100)]
    assert {each.verdicts[0] for each in made} == {"slower"}


@pytest.mark.parametrize("process", ["quiet", "noisy"])
@pytest.mark.parametrize("most_seconds", [200, 400])
def test_a_time_limit_too_short_for_all_goes_to_the_largest_change_first(process, most_seconds):
    # A round of all forty takes about 100 s, and an alarm needs eight pairs.
    rng, ratios = random.Random(4), [1.05] * 20 + [1] * 19 + [4]
    made = [report(rng, PROCESSES[process], 0.14, ratios, None, most_seconds) for _ in range(10)]
    assert {each.verdicts[-1] for each in made} == {"slower"}


def test_a_cold_compile_in_its_first_pair_does_not_make_a_change_too_costly_to_pursue():
    rng = random.Random(5)
    made = report(rng, PROCESSES["quiet"], 0.01, [1.3, 1, 1], most_seconds=400, cold_seconds=300)
    assert made.verdicts[0] == "slower"


@pytest.mark.parametrize("ratio", [3, 1])
def test_a_budget_that_ends_with_nothing_judged_is_a_job_not_done(ratio):
    made = report(random.Random(2), PROCESSES["quiet"], 1.0, [ratio] * 5, budget=20)
    assert (made.exit_code, set(made.verdicts)) == (2, {"inconclusive"})


@pytest.mark.parametrize(
    ("process", "ratio"),
    [
        (PROCESSES["bimodal"], math.exp(0.2)),
        (lambda rng: rng.choice([0, 0.06]) + rng.gauss(0, 0.002), math.exp(0.06)),
        (lambda rng: rng.gauss(0, 0.02 / math.sqrt(2)), 1.035),
    ],
)
def test_unchanged_is_guarded_where_noise_can_cancel_a_real_change(process, ratio):
    rng = random.Random(3)
    verdicts = [report(rng, process, 1e-6, [ratio]).verdicts[0] for _ in range(1000)]
    assert verdicts.count("unchanged") <= 10
