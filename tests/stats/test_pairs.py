"""Seeded simulations: pairs are added, as the product adds them, until the verdict is in."""

import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench.stats import student
from pytensor_bench.stats.estimates import median_log_ratio
from pytensor_bench.stats.pairs import (
    MOST_PAIRS,
    REPORT_ERROR_RATE,
    Pairs,
    is_in_doubt,
    is_undecided,
    judge,
)
from scripts.simulation.machine import PROCESSES


@pytest.mark.parametrize(
    ("error_rate", "freedom", "tabulated"),
    [(0.05, 1, 12.706), (0.05, 2, 4.303), (0.01, 3, 5.841), (0.001, 4, 8.610), (0.05, 9, 2.262)],
)
def test_critical_values_are_those_of_the_tables(error_rate, freedom, tabulated):
    assert student.critical_value(error_rate, freedom) == pytest.approx(tabulated, abs=1e-3)


def settled(rng, true_ratio, process, rows=10):
    pairs = Pairs("1", REPORT_ERROR_RATE / rows, across_eras=False)
    while is_undecided(pairs):
        pairs.log_ratios.append(
            math.log(true_ratio) + PROCESSES[process](rng) - PROCESSES[process](rng)
        )
    assert len(pairs.log_ratios) <= 5 * MOST_PAIRS
    return judge(pairs)


@pytest.mark.parametrize("process", ["quiet", "outlying"])
def test_five_percent_is_found_nineteen_times_in_twenty(process):
    rng = random.Random(1)
    kinds = Counter(settled(rng, 1.05, process).verdict for _ in range(400))
    assert kinds["slower"] >= 380


@pytest.mark.parametrize("process", ["noisy", "bimodal"])
def test_what_noise_hides_is_found_or_inconclusive_and_not_unchanged(process):
    rng = random.Random(2)
    kinds = Counter(settled(rng, 1.05, process).verdict for _ in range(200))
    assert min(kinds["slower"], kinds["inconclusive"]) > 20
    assert kinds["unchanged"] <= 1


LOGS = st.lists(st.floats(-0.1, 3), min_size=1, max_size=12)


@given(LOGS, st.floats(0, 12), st.sampled_from([0.01, 0.01 / 400]))
def test_a_worse_regression_is_never_harder_to_call(logs, worse, error_rate):
    verdicts = [judge(Pairs("1", error_rate, False, [x + by for x in logs])) for by in (0, worse)]
    assert verdicts[1].verdict == "slower" or verdicts[0].verdict != "slower"


@given(st.lists(st.floats(math.log(2), 15), min_size=10, max_size=10), st.sampled_from([1, -1]))
def test_ten_pairs_beyond_twofold_decide_however_they_scatter(logs, sign):
    verdict = judge(Pairs("1", 0.01 / 400, False, [sign * x for x in logs]))
    assert verdict.verdict == ("slower" if sign > 0 else "faster")
    assert not verdict.interval or not verdict.interval[0] <= 1 <= verdict.interval[1]


@pytest.mark.parametrize("process", ["quiet", "noisy", "outlying"])
@pytest.mark.parametrize(("true_ratio", "coverage"), [(1.0, 0.92), (0.7, 0.98), (2.0, 0.98)])
def test_intervals_cover_the_truth_wherever_the_pairing_stops(true_ratio, coverage, process):
    rng = random.Random(3)
    intervals = [settled(rng, true_ratio, process).interval for _ in range(300)]
    assert sum(low < true_ratio < high for low, high in intervals) >= coverage * len(intervals)


def test_two_wild_pairs_neither_hide_a_change_nor_fake_one():
    calm = [0.002, -0.004, 0.003, -0.001, 0.0, 0.004, -0.003, 0.001, -0.002, 0.0]
    slower = Pairs("1", 0.005, False, [0.05 + x for x in calm] + [-0.33, -0.3])
    assert judge(slower).verdict == "slower"
    assert judge(Pairs("1", 0.005, False, [*calm, 0.33, 0.3])).verdict == "unchanged"


def test_a_few_pairs_that_agree_by_chance_confirm_nothing_in_a_large_report():
    assert judge(Pairs("1", 0.05 / 40, False, [0.2, 0.2001, 0.2002, 0.2])).verdict == "inconclusive"


def test_a_real_change_below_the_threshold_is_unchanged():
    logs = [0.02 + x for x in (0.001, -0.001, 0.0, 0.0005, -0.0005)]
    assert judge(Pairs("1", 0.05, False, logs)).verdict == "unchanged"
    assert judge(Pairs("1", 0.05, False, logs, threshold=0.01)).verdict == "slower"


@pytest.mark.parametrize(
    ("log", "kind"), [(0.01, "slower"), (0.0005, "unchanged"), (0.004, "inconclusive")]
)
def test_one_pair_of_counts_is_judged_by_their_known_spread(log, kind):
    assert judge(Pairs("1", 0.005, False, [log], threshold=0.005, spread=0.0015)).verdict == kind


def test_load_that_falls_on_both_sides_cancels():
    rng = random.Random(2)
    load = [rng.choice([1, 2, 5]) for _ in range(30)]
    assert median_log_ratio([1.1 * x for x in load], load) == pytest.approx(math.log(1.1))


def test_a_cost_that_vanishes_is_a_large_fall_and_two_have_no_ratio():
    assert median_log_ratio([-1, 0.1, -2], [99, 100, 101]) == pytest.approx(math.log(1 / 20))
    assert median_log_ratio([-1, -2], [0, -1]) is None


def test_noise_is_not_pursued_as_a_speed_up_once_it_has_a_bound():
    def noisy(centre):
        return Pairs("1", 1e-4, False, [centre + 0.15 * (-1) ** n for n in range(30)])

    assert [is_in_doubt(noisy(each)) for each in (-0.04, -0.1, 0.04)] == [False, True, True]
