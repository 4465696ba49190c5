import pytest

from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats.standings import Timing, rank

LOAD = [1, 3, 1, 2, 1]


def timing(workload, name, seconds, unwrapped=None):
    role = "direct" if name.startswith("direct") else "backend"
    benchmark = f"{workload}.time_{name}"
    series = Series(benchmark, benchmark, None, workload, role, "", None, "", "1", 1, None, True)
    samples = [[each * factor for factor in LOAD] if each else [] for each in (seconds, unwrapped)]
    return Timing(series, Outcome("ok" if seconds else "broken"), *samples)


def test_the_loss_is_laid_on_the_wrapper_or_on_the_kernel():
    rows = [
        timing("w", "direct_numpy", 4),
        timing("w", "direct_numba", 2),
        timing("w", "c", 20, unwrapped=19),
        timing("w", "numba", 10, unwrapped=3),
        timing("w", "jax", 2.1, unwrapped=2),
    ]
    [standing] = rank([rows])
    assert standing.best == "direct_numba"
    assert [(row.series.implementation, row.ratio, row.loses_to) for row in standing.rows[:3]] == [
        ("c", pytest.approx(10), "kernel"),
        ("numba", pytest.approx(5), "wrapper"),
        ("jax", pytest.approx(1.05), None),
    ]


def test_the_broken_come_first_and_then_the_largest_loss():
    workloads = [
        [timing(name, "c", seconds), timing(name, "direct_numpy", 1)]
        for name, seconds in (("near", 2), ("broken", None), ("far", 50))
    ]
    assert [each.workload for each in rank(workloads)] == ["broken", "far", "near"]


def test_without_a_direct_row_the_fastest_backend_is_the_yardstick():
    [standing] = rank([[timing("w", "c", 6), timing("w", "jax", 3)]])
    assert (standing.best, standing.rows[0].ratio) == ("jax", pytest.approx(2))
