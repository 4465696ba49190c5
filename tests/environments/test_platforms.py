"""The branches for macOS and for Arm, taken on this machine."""

import os
import platform
import resource
import subprocess
import sys

import pytest

from benchmarks.harness.timing import platforms as measured
from pytensor_bench.environments import eras, stacks
from pytensor_bench.reports.document import Report, as_markdown, as_text
from pytensor_bench.reports.noise import noted
from pytensor_bench.system import platforms
from pytensor_bench.system.errors import UnavailableError
from scripts.upstream import Upstream

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's own branch")
# What PyTensor does on macOS 15 and later.
OLD_LINKER = """
GCC_compiler.compile_args = staticmethod(
    (lambda own: lambda *a, **k: [*own(*a, **k), "-ld64"])(GCC_compiler.compile_args)
)
"""


@pytest.fixture
def mac(monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(platform, "libc_ver", lambda: ("", ""))
    monkeypatch.setattr(platforms, "_PROC", tmp_path / "proc")
    for name in ("sched_setaffinity", "sched_getaffinity"):
        monkeypatch.delattr(os, name, raising=False)
    (tmp_path / "sysctl").write_text("#!/bin/sh\necho Apple M2")
    (tmp_path / "sysctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def test_a_mac_is_described_and_asked_for_nothing_of_linuxs(mac):
    assert (platforms.processor(), len(platforms.allowed_cores())) == ("Apple M2", os.cpu_count())
    assert platforms.cpu_torch("2.0") == "torch==2.0" and not platforms.why_no_builds()
    assert platforms.install_command("g++") == "xcode-select --install"
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert before <= measured.peak_bytes() <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def test_a_report_on_a_mac_names_the_protections_that_it_lacks(mac):
    report = noted(Report(["Done."], ["Done."], {}))
    assert len(report.data["lacking"]) == 3
    for text in (as_text(report.terminal), as_markdown(report.markdown)):
        assert all(each in " ".join(text.split()) for each in ("pinning", "clock", "malloc"))


@only_on_linux
def test_on_linux_a_process_is_pinned_and_no_report_says_otherwise():
    core = platforms.allowed_cores()[-1]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        platforms.pin(process.pid, [core])
        assert os.sched_getaffinity(process.pid) == {core}
    assert "pinning" not in as_text(noted(Report(["Done."], [], {})).terminal)
    assert platforms.cpu_torch("2.0") == "torch==2.0+cpu"


@only_on_linux
def test_arm_processors_have_no_name_and_are_told_apart_by_their_part(monkeypatch, tmp_path):
    monkeypatch.setattr(platforms, "_PROC", tmp_path)
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(platform, "processor", lambda: "")
    (tmp_path / "cpuinfo").write_text(
        "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd49\n"
    )
    assert platforms.processor() == "aarch64 (0xd49)" and not measured.is_x86()


def test_an_intel_mac_is_told_that_there_are_no_builds(mac, monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UnavailableError, match="no builds for Intel Macs") as raised:
        stacks.ensure_stack(eras.all_eras()[-1])
    assert "network" not in str(raised.value)


@pytest.mark.slow
def test_c_runs_where_pytensor_asks_for_a_linker_that_is_gone(shell, tmp_path):
    """GNU's linker takes the option as current Xcode's does, for a library."""
    repo = Upstream(tmp_path / "pytensor")
    repo.release("3.1.1")
    repo.append("pytensor/link/c/cmodule.py", OLD_LINKER, "Ask for the old linker")
    selection = "-b", r"Exp\.time_c\(True", "-b", r"ColdCompile.track_c.*cusum"
    done = shell.report("check", "main", "--repo", repo.path, *selection)
    assert [row["status"] for row in done.rows.values()] == ["ok", "ok"]
