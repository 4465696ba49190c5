"""Seeded reports through the real scheduler. `scripts/calibrate simulated` runs many more."""

import math

import pytest

from scripts.simulation import reports
from scripts.simulation.machine import PROCESSES
from scripts.simulation.project import Project
from scripts.simulation.reports import report

EACH_PROCESS = pytest.mark.parametrize("process", PROCESSES)


def verdicts(made):
    return [row.judgement.verdict for row in made[0]]


@EACH_PROCESS
def test_at_most_one_report_in_a_hundred_alarms_on_no_change(process):
    assert sum(reports.false_alarms(process, *size) for size in [(1, 200), (5, 96), (300, 4)]) <= 3


@EACH_PROCESS
def test_twice_the_threshold_is_unchanged_at_most_once_in_two_hundred(process):
    assert reports.hidden(process, 1, 100) + reports.hidden(process, 20, 5) <= 1


@EACH_PROCESS
def test_thirty_percent_never_exits_zero_whatever_the_budget(process):
    assert not any(reports.passed(process, *size, 1.3, True) for size in [(3, 100), (300, 4)])


@EACH_PROCESS
def test_ten_percent_exits_zero_at_most_once_in_a_hundred(process):
    assert reports.passed(process, 3, 100, 1.1, False) <= 1


def test_a_head_that_sleeps_five_seconds_is_slower_after_the_fewest_pairs():
    rows, code = report(0, "noisy", [1, 1, 210_000, 1, 1], call=24e-6)
    assert (code, rows[2].judgement.verdict, len(rows[2].answer.observations)) == (1, "slower", 3)


def test_without_a_budget_a_change_under_load_is_pursued_until_it_is_settled(monkeypatch):
    monkeypatch.setitem(PROCESSES, "loaded", lambda rng: rng.gauss(0, 0.2))
    made = (report(seed, "loaded", [1.4, 1, 1], call=0.5) for seed in range(100))
    assert {verdicts(each)[0] for each in made} == {"slower"}


@pytest.mark.parametrize("process", ["quiet", "noisy"])
@pytest.mark.parametrize("budget", [200, 400])
def test_a_budget_too_short_for_all_goes_to_the_largest_change_first(process, budget):
    # A round of all forty takes about 100 s, and an alarm needs eight pairs.
    made = (report(seed, process, [1.05] * 20 + [1] * 19 + [4], budget, 0.14) for seed in range(10))
    assert {verdicts(each)[-1] for each in made} == {"slower"}


def test_a_cold_compile_in_its_first_pair_does_not_make_a_change_too_costly_to_pursue():
    project = Project("abc")
    project.budget, project.machine.compiling = 400, 60
    made = project.compare(project.repository.tip, project.repository.push(b=1.3))
    assert verdicts(made) == ["unchanged", "slower", "unchanged"]


@pytest.mark.parametrize(
    ("process", "ratio"),
    [
        (PROCESSES["bimodal"], math.exp(0.2)),
        (lambda rng: rng.choice([0, 0.06]) + rng.gauss(0, 0.002), math.exp(0.06)),
        (lambda rng: rng.gauss(0, 0.02 / math.sqrt(2)), 1.035),
    ],
)
def test_unchanged_is_guarded_where_noise_can_cancel_a_real_change(monkeypatch, process, ratio):
    monkeypatch.setitem(PROCESSES, "own", process)
    assert [verdicts(report(n, "own", [ratio]))[0] for n in range(1000)].count("unchanged") <= 10
