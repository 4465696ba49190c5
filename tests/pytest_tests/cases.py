"""pytest-benchmark tests that assert what the fixture owes them. Only the tool runs this file."""

import os
import signal
import time

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest

AT_IMPORT = np.random.default_rng().integers(1 << 60)


@pytest.fixture
def doubled():
    x = pt.vector("x")
    return pytensor.function([x], 2 * x, mode="CVM")


@pytest.mark.parametrize("size", [3, 5], ids=["n=(3, 0.5)", "it's [5]::x"])
def test_result(benchmark, doubled, size):
    benchmark.extra_info["size"] = size
    assert benchmark(doubled, np.ones(size)).sum() == 2 * size


class TestPedantic:
    def test_setup(self, benchmark):
        seen = []

        def setup():
            seen.append("setup")
            return (len(seen),), {"by": 1}

        def teardown(n, by):
            seen.append("teardown")

        last = benchmark.pedantic(
            lambda n, by: n + by, setup=setup, teardown=teardown, rounds=23, warmup_rounds=2
        )
        assert seen == ["setup", "teardown"] * 25 and last == 50

    def test_iterations(self, benchmark):
        calls = []
        benchmark.pedantic(calls.append, (0,), rounds=2, iterations=4)
        assert len(calls) == 9


@pytest.mark.benchmark(group="settings")
def test_settings(benchmark):
    import numba

    def look():
        numba.core.config.reload_config()
        assert not numba.config.BOUNDSCHECK and pytensor.config.on_opt_error == "warn"
        assert pytensor.config.scan__allow_gc and "on_opt" not in os.environ["PYTENSOR_FLAGS"]
        assert pytensor.config.floatX == "float32" and np.geterr()["over"] == "raise"

    with pytensor.config.change_flags(floatX="float32"), np.errstate(over="raise"):
        benchmark(look)


def test_after_other_settings(benchmark):
    assert benchmark(lambda: pytensor.config.floatX) == "float64"


def test_draws(benchmark):
    """Its skip is how the draws get out."""
    fresh = [np.random.default_rng().integers(1 << 60) for _ in range(2)]
    draws = [
        AT_IMPORT,
        *fresh,
        np.random.randint(1 << 30),
        np.random.RandomState().randint(1 << 30),
    ]
    pytest.skip(" ".join(map(str, draws)))


@pytest.mark.parametrize("shape", ["alone", "flat", "nested", "pedantic"])
def test_jax_is_awaited(benchmark, monkeypatch, shape):
    import jax

    array, waits = jax.numpy.ones(3), []
    monkeypatch.setattr(type(array), "block_until_ready", lambda self: waits.append(1) or self)
    result, calls = {"alone": array, "flat": [1, array]}.get(shape, {1: 2, "a": [array]}), []
    if shape == "pedantic":
        benchmark.pedantic(lambda: result, rounds=4)
        assert len(waits) == 4
    else:
        benchmark(lambda: calls.append(1) or result)
        # The first call and the last are not timed.
        assert len(waits) >= len(calls) - 2


def test_wrong(benchmark):
    assert benchmark(lambda: 1) == 2


def test_raises(benchmark):
    benchmark(lambda: 1 / 0)


@pytest.mark.xfail(reason="not yet")
def test_expected_to_fail(benchmark):
    benchmark(lambda: 1 / 0)


def test_needs_a_package(benchmark):
    pytest.importorskip("mlx")


def test_times_nothing(benchmark):
    pass


def test_crashes(benchmark):
    benchmark(os.kill, os.getpid(), signal.SIGSEGV)


def test_hangs(benchmark):
    benchmark(time.sleep, 600)


def test_that_is_no_benchmark():
    raise AssertionError
