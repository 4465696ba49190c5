"""Cold and warm are proved by what the compilers do, not by how long they take."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.worker import Worker


@pytest.fixture(scope="module")
def target(on_release):
    return on_release("3.1.2", [Path(__file__).with_name("watched.py")])


def compilations(target, name, samples=1):
    [series] = Selection(patterns=[rf"^watched\.{name}\("]).of(target)
    with Worker(target) as worker:
        return [worker.sample(series) for _ in range(samples)]


@pytest.mark.parametrize("backend", ["c", "numba", "jax"])
def test_every_cold_sample_compiles_everything_again(target, backend):
    first, second = compilations(target, f"Cold.track_{backend}", samples=2)
    assert first == second > 0


@pytest.mark.parametrize("backend", ["c", "numba", "jax"])
def test_a_warm_sample_compiles_nothing(target, backend):
    assert compilations(target, f"Warm.track_{backend}") == [0]


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU's g++ takes its linker from PATH")
@pytest.mark.slow
def test_a_cold_sample_runs_the_real_compiler_although_the_modules_are_in_our_cache(
    target, tmp_path, monkeypatch
):
    compilations(target, "Warm.track_c")
    (tmp_path / "ld").write_text(
        f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\nexec {shutil.which("ld")} "$@"\n'
    )
    (tmp_path / "ld").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    [modules] = compilations(target, "Cold.track_c")
    assert (tmp_path / "calls").read_text().split().count("-shared") >= modules > 0


@pytest.mark.slow
def test_the_other_stages_give_figures_of_their_kind(target):
    names = r"Import|BuildGraph.*radon|(GraphSize|Rewrite|PeakMemory)\.track_numba.*radon"
    with Worker(target) as worker:
        chosen = Selection(patterns=[rf"^lifecycle\.({names})"]).of(target)
        values = {each.name.split(".")[1]: worker.sample(each) for each in chosen}
    assert all(values[stage] > 0 for stage in ("Import", "BuildGraph", "Rewrite"))
    assert values["GraphSize"] in range(20, 500)
    assert 50 * 2**20 < values["PeakMemory"] < 2**32
