"""`pytensor-bench check` does the larger sizes and torch too, in more time than the tests have."""

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def target(on_release):
    return on_release("3.1.2")


def failures(target, chosen):
    outcomes = check(target, chosen).outcomes
    return {s.name: each for s, each in outcomes.items() if each.status not in ("ok", "skipped")}


def test_every_workload_gives_the_right_answer_on_c_and_numba_at_its_first_size(target):
    """PyMC's models take minutes to compile there, so they are checked on JAX."""
    chosen = Selection(patterns=[r"^(?!pymc_models|ops).*\.time_(c|numba)\b"]).of(target)
    first = [series for series in chosen if not series.index]
    assert {each.benchmark for each in first} == {each.benchmark for each in chosen}
    assert len(first) > 80 and not failures(target, first)


def test_every_graph_on_jax_and_every_direct_implementation_gives_the_right_answer(target):
    chosen = Selection(patterns=[r"(?<!leapfrog\.)time_(jax|direct_(numpy|jax|numba))"]).of(target)
    assert len(chosen) > 150 and not failures(target, chosen)
