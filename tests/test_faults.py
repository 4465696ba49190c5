"""scripts/faults does the same at greater length, and on a disk that is really full."""

import fcntl
import resource
import signal
import subprocess
import sys
import time

import pytest

from pytensor_bench.store import records
from pytensor_bench.system import cache, housekeeping, storage
from pytensor_bench.system.errors import BenchError
from scripts.trials import faults

SELECTION = "-b", r"(Keywords|SharedUpdate|ManyArguments)\.time_direct_numpy"
OURS = ("pytensor_bench", "run", "3.1.2", *SELECTION, "--no-confirm")
STOCK = ("asv", "run", "--config", "asv.releases.json", *SELECTION, "rel-3.1.2^!")
HANGING = "import pathlib\ndef build():\n    pathlib.Path({mark!r}).touch()\n    while True: pass\n"


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize("command", [OURS, STOCK], ids=["ours", "stock"])
def test_a_killed_run_keeps_each_benchmark_that_had_ended(tmp_path, command):
    victim = faults.Victim(tmp_path / "bench", command)
    process = victim.start()
    wait_for(victim.values, process)
    process.kill()
    process.wait()
    kept = victim.values()
    again = faults.Victim(victim.folder, OURS)
    faults.finish(again, expected=3)
    assert kept and kept.items() <= again.values().items()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_benchmark_that_hangs_does_not_outlive_stock_asv(tmp_path, number):
    victim = faults.Victim(tmp_path / "bench", (*STOCK[:4], "-b", "hang.time_c", STOCK[-1]))
    (victim.folder / "workloads/hang.py").write_text(HANGING.format(mark=str(tmp_path / "mark")))
    process = victim.start()
    wait_for((tmp_path / "mark").exists, process)
    process.send_signal(number)
    process.wait()
    victim.require_no_process()
    assert "Traceback" not in victim.log.read_text()


def test_a_second_run_in_the_same_folder_is_refused(shell):
    with storage.sole_writer(shell.folder / "results/releases"):
        ours, stock = shell.bench(*OURS[1:]), shell.asv(*STOCK[1:])
    assert (ours.returncode, stock.returncode) == (2, 2)
    assert all("Another run is using" in done.output for done in (ours, stock))
    assert not (shell.folder / "results").exists()


def test_a_write_that_runs_out_of_room_keeps_the_old_content(tmp_path):
    path = tmp_path / "result.json"
    path.write_text("old")
    code = f"from {storage.__name__} import *; write_atomically(Path('result.json'), 'x' * 999)"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert "What was stored before is kept" in done.stderr
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_damaged_file_is_named_and_kept_and_its_commit_is_measured_again(shell):
    shell.bench(*OURS[1:])
    [path] = (shell.folder / "results/releases").glob("*/*-*.json")
    path.write_text("{damaged")
    done = shell.bench(*OURS[1:])
    [kept] = path.parent.glob("*.damaged")
    assert (done.returncode, kept.name in done.stderr, kept.read_text()) == (0, True, "{damaged")
    assert len(records.Record.read(path).readings) == 3


def test_a_config_and_a_workload_with_a_byte_order_mark_crlf_and_comments_work(shell):
    config = shell.folder / "asv.releases.json"
    config.write_text("\ufeff// Mine\n" + config.read_text(), newline="\r\n")
    source = (
        "\ufeff# é\nimport numpy as np, pytensor.tensor as pt\n"
        "def build():\n    x = pt.vector()\n    return [x], pt.exp(x), [np.ones(3)]\n"
    )
    (shell.folder / "workloads/my graph, é.py").write_text(source, newline="\r\n")
    assert shell.asv("run", *STOCK[2:4], "-b", "graph.*time_c", STOCK[-1]).returncode == 0
    assert shell.bench("publish").returncode == 0
    [record] = records.read_all(shell.folder / "results/releases")
    assert [each.outcome.status for each in record.readings.values()] == ["ok"]


def test_the_cache_is_bounded_and_clearing_it_touches_nothing_else(shell, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    monkeypatch.setitem(housekeeping.FILES, "logs", ("", 250))
    for _ in range(5):
        cache.new_log("test").write_text("x" * 100)
    (tmp_path / "mine.txt").write_text("mine")
    housekeeping.trim()
    assert housekeeping.size_of("logs") == 200
    with housekeeping.presence() as other_run:
        fcntl.flock(other_run, fcntl.LOCK_SH)
        with pytest.raises(BenchError, match="Another run"):
            housekeeping.clear(["logs"])
    assert shell.bench("cache", "--clear").returncode == 0
    assert (housekeeping.size_of("logs"), (tmp_path / "mine.txt").exists()) == (0, True)
