import math
import random

import pytest

from pytensor_bench.verdicts import student
from pytensor_bench.verdicts.pairs import MOST_PAIRS, Pairs, judge, median_log_ratio


@pytest.mark.parametrize(
    ("error_rate", "freedom", "tabulated"),
    [(0.05, 1, 12.706), (0.05, 2, 4.303), (0.01, 3, 5.841), (0.001, 4, 8.610), (0.05, 9, 2.262)],
)
def test_critical_values_are_those_of_the_tables(error_rate, freedom, tabulated):
    assert student.critical_value(error_rate, freedom) == pytest.approx(tabulated, abs=1e-3)


def settled(rng, true_ratio, spread, outliers=0.0, error_rate=0.05):
    pairs = Pairs("1", error_rate, across_eras=False)
    while (verdict := judge(pairs)).kind == "open":
        luck = rng.uniform(-0.33, 0.33) if rng.random() < outliers else rng.gauss(0, spread)
        pairs.log_ratios.append(math.log(true_ratio) + luck)
    assert len(pairs.log_ratios) <= MOST_PAIRS
    return verdict


@pytest.mark.parametrize(("spread", "outliers"), [(0.02, 0.0), (0.02, 0.2), (0.3, 0.0)])
def test_unchanged_code_is_confirmed_no_more_often_than_the_error_rate(spread, outliers):
    rng = random.Random(0)
    alarms = [settled(rng, 1.0, spread, outliers).interval for _ in range(600)]
    assert sum(map(bool, alarms)) <= 0.05 * len(alarms)


@pytest.mark.parametrize(("true_ratio", "kind"), [(2.0, "slower"), (0.7, "faster")])
def test_a_large_change_is_confirmed_with_an_interval_around_it(true_ratio, kind):
    rng = random.Random(1)
    verdicts = [settled(rng, true_ratio, 0.03, 0.05, error_rate=0.003) for _ in range(200)]
    right = [v for v in verdicts if v.kind == kind and v.interval[0] < true_ratio < v.interval[1]]
    assert len(right) >= 190


def test_one_pair_confirms_nothing():
    assert judge(Pairs("1", 0.05, False, [math.log(10)])).kind == "open"


def test_a_count_that_never_varies_is_confirmed():
    assert judge(Pairs("1", 0.05, False, [math.log(1.5)] * 3)).kind == "slower"


def test_load_that_falls_on_both_sides_cancels():
    rng = random.Random(2)
    load = [rng.choice([1, 2, 5]) for _ in range(30)]
    assert median_log_ratio([1.1 * x for x in load], load) == pytest.approx(math.log(1.1))
