"""Which cores a command uses, on made-up machines, and two commands on this one."""

import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest

from pytensor_bench.system import cores, guardian, platforms

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's own branch")
GB = 1 << 30
HOLDER = """
import pathlib, sys
from pytensor_bench.system import cores, platforms
platforms._SYS = pathlib.Path(sys.argv[1])
platforms.allowed_cores = lambda: [int(sys.argv[2])]
with cores.claim(1, bool) as taken:
    print(*taken, flush=True)
    input()
"""


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Eight threads, of which n and n + 4 share a core, and 64 GB."""

    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")

    monkeypatch.setattr(platforms, "_SYS", tmp_path / "sys")
    monkeypatch.setattr(platforms, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    for n in range(8):
        write(
            f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list", f"{n % 4},{n % 4 + 4}"
        )
    return write


def test_pairs_get_physical_cores_and_builds_every_thread(machine, monkeypatch):
    assert (platforms.best_cores(), cores.for_timing(), cores.for_building()) == (
        [0, 1, 2, 3],
        4,
        8,
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 5, 6})
    assert (platforms.best_cores(), cores.for_building()) == ([1, 6], 3)


def test_efficiency_cores_time_nothing_unless_they_are_all_that_is_allowed(machine, monkeypatch):
    machine("sys/devices/cpu_core/cpus", "0-1,4-5")
    assert platforms.best_cores() == [0, 1]
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {2, 3})
    assert platforms.best_cores() == [2, 3]


def test_on_arm_the_capacities_tell_them_apart(machine):
    for n, capacity in enumerate([446, 446, 1024, 1000] * 2):
        machine(f"sys/devices/system/cpu/cpu{n}/cpu_capacity", capacity)
    assert platforms.best_cores() == [2, 3]


@pytest.mark.parametrize(
    ("files", "timing", "building"),
    [
        ({"a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 4, 8),
        ({"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 2, 2),
        ({"cpu.max": "50000 100000"}, 1, 1),
        ({"a/memory.max": 6 * GB}, 3, 6),
        ({"cpu/cpu.cfs_quota_us": 300000, "cpu/cpu.cfs_period_us": 100000}, 3, 3),
        ({"cpu/c/cpu.cfs_quota_us": -1, "memory/c/memory.limit_in_bytes": 2 * GB}, 1, 2),
    ],
)
def test_a_containers_limits_hold(machine, files, timing, building):
    machine("proc/self/cgroup", "4:memory:/c\n3:cpu,cpuacct:/c\n0::/a/b")
    for path, text in files.items():
        machine(f"sys/fs/cgroup/{path}", text)
    assert (cores.for_timing(), cores.for_building()) == (timing, building)


def test_a_benchmark_may_have_half_of_a_containers_memory(machine, monkeypatch):
    monkeypatch.delenv(guardian.LIMIT, raising=False)
    machine("proc/self/cgroup", "0::/")
    machine("sys/fs/cgroup/memory.max", 6 * GB)
    assert guardian.memory_limit() == 3 * GB


def test_two_commands_never_take_the_same_physical_core(machine, tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path / "sys", "7"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"7\n"
        with cores.claim(9, bool) as taken:
            assert sorted(taken) == [0, 1, 2]
            with cores.claim(1, lambda: True) as none:
                assert none == []
            threading.Timer(0.2, other.kill).start()
            with cores.claim(1, bool) as freed:
                assert freed == [3]


def test_without_the_systems_folders_lanes_still_get_cores_of_their_own(monkeypatch, tmp_path):
    monkeypatch.setattr(platforms, "_SYS", tmp_path / "none")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    with cores.claim(1, bool) as one, cores.claim(1, bool) as other:
        assert sorted(one + other) == [0, 1]
