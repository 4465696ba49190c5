import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from pytensor_bench.measure import catalogue
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.measure.worker import Worker
from pytensor_bench.system import bundle

FINGERPRINTS = Path(__file__).with_name("fingerprints.json")
LIBRARIES = ("numpy", "numba", "jax", "torch")


@pytest.fixture(scope="module")
def target(on_release):
    return on_release("3.1.2")


@pytest.fixture(scope="module")
def methods(target):
    by_class = {}
    for series in catalogue.all_series(target):
        name, _, method = series.benchmark.rpartition(".")
        by_class.setdefault(name, set()).add(method)
    return by_class


def test_the_work_changes_only_with_its_revision_and_no_name_is_lost(on_release, target):
    """After raising a `revision` or adding a workload, run this with RECORD_FINGERPRINTS=1."""
    by_workload = {}
    for series in catalogue.all_series(target):
        by_workload.setdefault(series.workload, []).append(series)
    with Worker(target, "pymc") as worker, Worker(on_release("3.4.1")) as newer:
        now = {
            workload: " ".join(
                [
                    members[0].version,
                    (newer if all(each.skip for each in members) else worker).ask(
                        "fingerprint", name=members[0].name
                    ),
                    *sorted(series.implementation for series in members),
                ]
            )
            for workload, members in by_workload.items()
        }
    recorded = json.loads(FINGERPRINTS.read_bytes())
    for workload, line in recorded.items():
        (version, work, *names), (new_version, new_work, *new_names) = (
            text.split() for text in (line, now[workload])
        )
        assert set(names) <= set(new_names), f"{workload} has lost a method"
        assert work == new_work or version != new_version, f"raise the revision of {workload}"
    if os.environ.get("RECORD_FINGERPRINTS"):
        FINGERPRINTS.write_text(json.dumps(now, indent=1, sort_keys=True) + "\n")
    assert now == json.loads(FINGERPRINTS.read_bytes())


def test_a_class_that_moves_to_another_module_keeps_its_name_and_version(on_release, target):
    moved = on_release("3.1.2", [bundle.BENCHMARKS / "user.py"])
    folder = moved.sources.benchmarks / "algorithms"
    (folder / "loops.py").write_text("# Moved.\n" + (folder / "fibonacci.py").read_text())
    (folder / "fibonacci.py").unlink()
    assert set(catalogue.all_series(moved)) == set(catalogue.all_series(target))


@pytest.mark.parametrize(
    ("group", "at_least", "direct"),
    [("algorithms", 6, LIBRARIES), ("kernels", 25, ["numpy"]), ("models", 8, ["jax"])],
)
def test_each_group_has_every_backend_and_its_yardsticks(methods, group, at_least, direct):
    classes = [found for name, found in methods.items() if name.startswith(f"{group}.")]
    wanted = {f"time_{name}" for name in catalogue.BACKENDS}
    wanted |= {f"time_direct_{name}" for name in direct}
    assert len(classes) >= at_least
    assert all(wanted <= found for found in classes)


@pytest.mark.slow
def test_one_entry_in_the_table_adds_a_backend(on_release):
    target = on_release("3.1.2", [bundle.BENCHMARKS / "user.py"])
    with (target.sources.benchmarks / "backends.toml").open("a") as table:
        table.write('[fifth]\nmode = "JAX"\nlinker = "JAXLinker"\nruntime = "Jax"\n')
    chosen = Selection(patterns=[r"\.Exp\..*True", "PeakMemory"], backends=["fifth"]).of(target)
    outcomes = check(target, chosen).outcomes
    assert {each.role: outcome.status for each, outcome in outcomes.items()} == dict.fromkeys(
        ["backend", "unwrapped", "lifecycle"], "ok"
    )


def test_every_pattern_of_a_suite_selects_something(target):
    names = [series.name for series in catalogue.all_series(target)]
    # A workspace's config can add such series.
    names.append("pytest.test_alloc.test_scalar.track_time")
    for patterns in tomllib.loads((bundle.BENCHMARKS / "suites.toml").read_text()).values():
        for pattern in patterns:
            assert any(re.search(pattern, name) for name in names), pattern


def test_the_suites_nest_and_only_full_needs_torch(target):
    quick, core, full = (set(Selection(suite).of(target)) for suite in catalogue.SUITES)
    assert {each for each in quick if each.role == "backend"} < core < full
    assert 35 <= len(core) <= 45
    assert not any(series.layer for series in quick | core)


def test_cuda_rows_are_skipped_with_that_reason_where_there_is_no_device(on_release, monkeypatch):
    target = on_release("3.1.1")
    monkeypatch.setenv("PATH", "")
    with Worker(target) as worker:
        rows = [row for row in worker.ask("list") if "MatrixProduct.time_gpu" in row["name"]]
    assert [(row["library"], row["skip"]) for row in rows] == [
        ("jax", "no CUDA device"),
        ("torch", "no CUDA device"),
    ]


@pytest.mark.slow
def test_the_torch_backend_and_its_direct_rows_run_on_a_cpu_build(on_release):
    target = on_release("2.26.4")
    chosen = Selection(patterns=[r"\.Exp\.time_torch\(True", "time_direct_torch"]).of(target)
    checked = check(target, chosen)
    assert {outcome.status for outcome in checked.outcomes.values()} == {"ok"}
    assert checked.versions["torch"] in ("2.13.0", "2.13.0+cpu")
