"""The work decides whether a file's history goes on."""

import json

import pytest

pytestmark = pytest.mark.slow

SOURCE = """\
import numpy as np, pytensor.tensor as pt
from _shapes import columns

def rows():
    with open("rows.txt") as file:
        return int(file.read())

def build():
    x = pt.matrix("x")
    return [x], pt.tanh(x), [np.ones((rows(), columns))]
"""
NEW = "user.mine does other work than its stored results, so it starts a new history"


@pytest.fixture
def folder(shell):
    folder = shell.folder / "workloads"
    for name, text in {"mine.py": SOURCE, "_shapes.py": "columns = 2", "rows.txt": "5\n"}.items():
        (folder / name).write_text(text)
    return folder


def measured(shell):
    """The version, and whether a new history was announced."""
    done = shell.bench("run", "3.1.2", "-b", r"mine\.time_jax", "--no-confirm")
    assert done.returncode == 0
    return listed(shell)["user.mine.time_jax"]["version"], NEW in done.stderr


def listed(shell):
    return json.loads((shell.folder / "results/releases/benchmarks.json").read_bytes())


def test_a_new_name_keeps_the_history_and_new_data_or_a_neighbour_starts_one(shell, folder):
    first, is_announced = measured(shell)
    assert not is_announced
    (folder / "mine.py").write_text(SOURCE.replace("rows()", "height()").replace("file", "text"))
    (folder / "_shapes.py").write_text("# A remark.\ncolumns = 2")
    (folder / "rows.txt").write_bytes(b"5\r\n")
    assert measured(shell) == (first, False)
    versions = {first}
    for name, text in (("rows.txt", "6"), ("_shapes.py", "columns = 3")):
        (folder / name).write_text(text)
        version, is_announced = measured(shell)
        assert is_announced and version not in versions
        versions.add(version)
    work = version.partition(".")[2].removesuffix("+jax2")
    assert listed(shell)["user.mine.compile.track_c"]["version"].endswith(work)


def test_results_from_before_the_work_was_looked_at_go_on(shell, folder):
    """The first release went by the file's text alone. This is the version that it gave."""
    measured(shell)
    benchmarks = listed(shell)
    old = {
        "user.mine.time_c": benchmarks["user.mine.time_c"] | {"version": "1.88a8d305d49e"},
        "version": 2,
    }
    del old["user.mine.time_c"]["pytensor_bench"]
    (shell.folder / "results/releases/benchmarks.json").write_text(json.dumps(old))
    assert measured(shell) == ("1.88a8d305d49e+jax2", False)
    assert listed(shell)["user.mine.time_c"]["version"] == "1.88a8d305d49e"


def test_stock_asv_tracks_a_files_compiling_and_memory(shell, folder):
    config = "--config", "asv.releases.json"
    assert shell.asv("run", *config, "-b", r"mine\.\w+\.track_jax", "3.1.2^!").returncode == 0
    [stored] = (shell.folder / "results/releases/bench").glob("*-eras-*.json")
    values = {name: row[0][0] for name, row in json.loads(stored.read_bytes())["results"].items()}
    assert values.pop("user.mine.memory.track_jax") > 50e6
    assert 0 < values.pop("user.mine.rewrite.track_jax") < 60
    assert list(values) == ["user.mine.compile.track_jax"]
    assert shell.asv("publish", *config).returncode == 0
