import re
import shutil
from pathlib import Path

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.measure.worker import BrokenError, UnfitError, Worker
from pytensor_bench.model.series import Hang, Outcome


@pytest.fixture(scope="module")
def target(on_release):
    return on_release("3.1.2", [Path(__file__).with_name("dishonest.py")])


@pytest.fixture(scope="module")
def worker(target):
    with Worker(target) as shared:
        yield shared


def series(target, name):
    [found] = Selection(patterns=[rf"^dishonest\.{name}(\(|$)"]).of(target)
    return found


def measure(worker, chosen):
    seconds = worker.sample(chosen)
    worker.verify(chosen)
    return seconds


@pytest.mark.parametrize(
    "name", ["Honest.time_c", "Honest.time_jax", "Honest.time_direct_numpy", "DeclaredGap.time_c"]
)
def test_an_honest_workload_is_measured(target, worker, name):
    assert measure(worker, series(target, name)) > 0


def test_a_jax_result_is_awaited_before_the_clock_stops(target):
    with Worker(target) as own:
        assert measure(own, series(target, "Awaited.time_direct_jax")) > 0


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Unblocked.time_direct_numpy", "can't block on"),
        ("Unblocked.time_direct_jax", "must be compiled with jax.jit"),
        ("Unblocked.time_direct_numba", "must be compiled with numba.njit"),
        ("Folded.time_c", "constant-folded: no input leads to it"),
        ("IgnoresItsInput.time_direct_numpy", "does not depend on the inputs"),
        ("Remembers.time_direct_numpy", "wrong answer on other data"),
        ("ScanRewrittenAway.time_c", "Scan was rewritten away"),
        ("WrongDtype.time_jax", "has dtype float32, where the reference has float64"),
        ("WrongShape.time_direct_numpy", "has shape (1, 8)"),
        ("LessWork.time_c", "1 outputs, where the reference has 2"),
        ("WrongAnswer.time_jax", "wrong answer on the first call"),
        ("WrongLater.time_direct_numpy", "wrong answer after many calls"),
        ("OverwritesItsInput.time_direct_numpy", "input x was overwritten"),
        ("Unseeded.time_c", "not seeded"),
        ("WrongGradient.time_direct_jax", "wrong answer on the first call: output 1"),
        ("SameDraws.time_c", "the generator does not advance"),
        ("SameDraws.time_direct_numpy", "wrong answer"),
        ("UndeclaredGap.time_jax", "NotImplementedError"),
    ],
)
def test_a_dishonest_workload_is_rejected_with_its_reason(target, worker, name, reason):
    with pytest.raises(BrokenError, match=re.escape(reason)):
        measure(worker, series(target, name))


def test_c_that_falls_back_to_python_is_rejected(target):
    with Worker(target) as own, pytest.raises(BrokenError, match="fell back to Python"):
        measure(own, series(target, "FallsBackToPython.time_c"))


def test_a_scan_whose_cython_does_not_load_is_not_timed_in_python(target, tmp_path):
    site = shutil.copytree(target.install.site, tmp_path / "site")
    next(site.glob("pytensor/scan/scan_perform*.so")).write_bytes(b"")
    [scan] = Selection(patterns=[r"Fibonacci\.time_c\(10\)"]).of(target)
    with Worker(target) as own, pytest.raises(UnfitError, match=r"scan_perform\.pyx does not load"):
        own._variables |= dict.fromkeys(["PYTHONPATH", "PYTENSOR_BENCH_SITE"], str(site))
        measure(own, scan)


@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [
        ("OMP_NUM_THREADS", "4", "threads are not fixed"),
        ("PYTENSOR_BENCH_SITE", "/x", "came from"),
        ("PYTENSOR_FLAGS", "blas__ldflags=-lm", "links a BLAS"),
    ],
)
def test_a_foreign_environment_is_rejected(target, variable, value, reason):
    with Worker(target) as own, pytest.raises(UnfitError, match=reason):
        own._variables[variable] = value
        measure(own, series(target, "Honest.time_c"))


def test_a_crash_a_hang_or_a_gap_costs_only_its_own_series(target):
    names = r"(Crashes|Hangs|Honest)\.time_direct_numpy|DeclaredGap\.time_jax"
    checked = check(target, Selection(patterns=[rf"^dishonest\.({names})"]).of(target))
    assert {each.name.split(".")[1]: outcome for each, outcome in checked.outcomes.items()} == {
        "Crashes": Outcome("broken", "crashed: Aborted (signal 6)"),
        "Hangs": Hang("broken", "timed out after 3 s"),
        "DeclaredGap": Outcome("skipped", "it has no such Op"),
        "Honest": Outcome("ok"),
    }
