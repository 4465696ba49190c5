"""Real asv on real releases. What the times are is for the benchmarks to say, not the tests."""

import json
import shutil
from collections import Counter

import pytest
from playwright.sync_api import expect

from pytensor_bench.store import records
from pytensor_bench.system import bundle
from tests import tools

CONFIG = ("--config", "asv.releases.json")
NUMBA, C = (f"algorithms.Fibonacci.time_{backend}(1000)" for backend in ("numba", "c"))


def stored(shell):
    found = records.read_all(shell.folder / "results/releases")
    return {record.notes.versions.get("pytensor"): record for record in found}


@pytest.fixture(scope="module")
def shell(new_shell):
    shell = new_shell()
    selection = r"Fibonacci\.time_(c|numba|torch)\(1000"
    assert shell.asv("run", *CONFIG, "-b", selection, "rel-3.0.7^..rel-3.1.1").returncode == 2
    assert shell.asv("run", *CONFIG, "-b", r"Fibonacci\.time_c\(1000", "2.26.4^!").returncode == 0
    assert shell.asv("publish", *CONFIG).returncode == 0
    return shell


def test_a_crash_is_stored_with_its_reason_and_stops_nothing_else(shell):
    by_version = stored(shell)
    crash = by_version["3.0.7"].readings[NUMBA]
    assert (crash.value, crash.outcome.status) == (None, "broken")
    assert "Segmentation fault" in crash.outcome.reason
    assert by_version["3.0.7"].readings[C].value > 0
    assert by_version["3.1.1"].readings[NUMBA].value > 0


def test_a_declared_skip_has_its_reason_and_an_unselected_parameter_is_not_one(shell):
    readings = stored(shell)["3.1.1"].readings
    assert "no Scan" in readings["algorithms.Fibonacci.time_torch(1000)"].outcome.reason
    assert "algorithms.Fibonacci.time_c(10)" not in readings


def test_the_versions_are_those_that_were_imported(shell):
    old, new = (stored(shell)[version].notes for version in ("2.26.4", "3.1.1"))
    assert (old.era, old.versions["numpy"], old.versions["python"][:4]) == (
        "numpy1",
        "1.26.4",
        "3.11",
    )
    assert (new.era, new.versions["numpy"], new.versions["python"][:4]) == (
        "numpy2",
        "2.3.5",
        "3.12",
    )


def test_a_benchmark_is_one_line_across_eras(shell):
    graphs = (shell.folder / "html/releases/graphs").rglob("algorithms.Fibonacci.time_c.json")
    [graph] = (path for path in graphs if "summary" not in path.parts)
    assert len([values for _, values in json.loads(graph.read_bytes()) if values[1]]) == 3


def test_the_site_shows_only_the_benchmarks_and_releases_that_were_run(shell):
    index = json.loads((shell.folder / "html/releases/index.json").read_bytes())
    assert {name.rpartition("_")[2] for name in index["benchmarks"]} == {"c", "numba", "torch"}
    assert set(index["tags"]) == {"2.26.4", "3.0.7", "3.1.1"}


def test_the_site_draws_its_graphs_without_the_network_and_shows_the_crash(shell, browse):
    with browse(shell, CONFIG[1]) as page:
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("article li", has_text="fixed")).to_contain_text("Segmentation")
        page.get_by_role("link", name=NUMBA).first.click()
        page.get_by_role("link", name="time_numba", exact=True).click()
        expect(page.locator("#main-graph canvas").first).to_be_visible()


def test_asv_compare_reads_the_results(shell):
    done = shell.asv("compare", *CONFIG, "rel-3.0.7", "rel-3.1.1")
    assert (done.returncode, "raw times" in done.stderr) == (0, True)
    assert any(NUMBA in line and "failed" in line for line in done.stdout.splitlines())


def test_a_failed_publish_leaves_the_old_site(shell, new_shell):
    copy = new_shell()
    shutil.copytree(shell.folder, copy.folder, dirs_exist_ok=True)
    (copy.folder / "results/releases/benchmarks.json").unlink()
    assert copy.call("publish").returncode == 2
    assert (copy.folder / "html/releases/overview.html").exists()


@pytest.mark.slow
def test_a_dropped_file_is_tracked_and_each_process_compiles_once(new_shell):
    shell = new_shell()
    shutil.copy(bundle.ROOT / "scripts/self_benchmark/counted.py", shell.folder / "workloads")
    assert shell.asv("run", *CONFIG, "-b", "counted.time_(c|jax)", "rel-3.1.2^!").returncode == 0
    compiles = Counter((shell.folder / "workloads/compiles.log").read_text().split())
    assert list(compiles.values()) == [1, 1]
    assert stored(shell)["3.1.2"].readings["user.counted.time_c"].value > 0


@pytest.mark.slow
def test_a_missing_dispatch_is_a_failure_and_not_a_silent_skip(new_shell):
    shell = new_shell()
    (shell.folder / "workloads/gap.py").write_text(
        "import numpy as np, pytensor.tensor as pt\n"
        "from pytensor.compile.ops import wrap_py\n"
        "def build():\n"
        "    x = pt.vector()\n"
        "    return [x], wrap_py([x.type], [x.type])(np.exp)(x), [np.ones(3)]\n"
    )
    done = shell.asv("run", *CONFIG, "-b", "gap.time_jax", "rel-3.1.2^!")
    outcome = stored(shell)["3.1.2"].readings["user.gap.time_jax"].outcome
    assert (done.returncode, outcome.status) == (2, "broken")
    assert outcome.reason.startswith("NotImplementedError")
    assert outcome.reason in done.stderr


def test_other_hardware_under_the_same_name_is_announced_and_kept_apart(new_shell):
    shell = new_shell()
    known = shell.folder / "results/releases/bench/machine.json"
    known.parent.mkdir(parents=True)
    known.write_text(json.dumps({"machine": "bench", "cpu": "an abacus", "version": 1}))
    done = shell.bench("run", "3.1.2", "-b", r"\.Exp\.time_direct_numpy\(True")
    assert "cpu was an abacus" in done.stderr
    assert [record.machine[:6] for record in stored(shell).values()] == ["bench-"]


@pytest.mark.slow
def test_stock_asv_counts_instructions_or_says_why_not(new_shell):
    shell, valgrind = new_shell(), tools.find("valgrind")
    done = shell.asv("run", *CONFIG, "-b", "Keywords.track_instructions_c", "rel-3.1.2^!")
    reading = stored_alone(shell).readings["overhead.Keywords.track_instructions_c"]
    assert done.returncode == 0
    if valgrind:
        assert 5_000 < reading.value < 5_000_000
    else:
        assert reading.outcome.reason == "valgrind is not installed"


@pytest.mark.slow
def test_a_dispatch_series_is_only_in_its_own_librarys_history(shell, new_shell):
    listed = json.loads((shell.folder / "results/releases/benchmarks.json").read_bytes())
    assert not [name for name in listed if name.startswith("dispatch.")]
    own, config = new_shell(), ("--config", "asv.numpy.json")
    assert own.asv("run", *config, "-b", r"cost\('ndim", "rel-1.24.4^!").returncode == 0
    assert own.asv("publish", *config).returncode == 0
    [record] = records.read_all(own.folder / "results/numpy")
    assert (record.notes.versions["numpy"], "pytensor" in record.notes.versions) == (
        "1.24.4",
        False,
    )
    assert list(record.readings) == ["dispatch.ArrayFunction.track_cost('ndim')"]
    assert "numpy" in (own.folder / "html/published.js").read_text()


def stored_alone(shell):
    [record] = stored(shell).values()
    return record
