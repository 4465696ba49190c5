"""The wheel, unpacked far from the checkout. Its dependencies are this environment's."""

import subprocess
import sys

import pytest

from pytensor_bench.store import records
from pytensor_bench.system import bundle

pytestmark = pytest.mark.slow


def test_the_wheel_alone_makes_a_workspace_runs_and_compares(tmp_path, shell):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, bundle.ROOT], check=True)
    (tmp_path / "nowhere").mkdir()
    shell.folder, wheel = tmp_path / "nowhere", {"PYTHONPATH": str(tmp_path / "site")}
    selection = "-b", r"Keywords\.time_direct_numpy"

    assert shell.bench("--version", **wheel).stdout.startswith("pytensor-bench 0.")
    assert "not in a workspace" in shell.bench("run", **wheel).stderr
    # The threshold is wide, so that a busy machine can't decide the exit code.
    compared = shell.bench("compare", "3.1.1", "3.1.2", *selection, "--threshold", "50%", **wheel)
    assert compared.returncode == 0 and "1 unchanged" in compared.stdout
    assert not list(shell.folder.iterdir())

    assert shell.bench("init", ".", "--example", **wheel).returncode == 0
    assert (shell.folder / "html/example/overview.html").exists()
    assert shell.bench("run", "3.1.2", *selection, **wheel).returncode == 0
    assert shell.asv("publish", "--config", "asv.releases.json", **wheel).returncode == 0
    assert len(records.read_all(shell.folder / "results/releases")) == 1
    assert (shell.folder / "html/releases/workload.js").exists()
