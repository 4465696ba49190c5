"""The programs that only some tests need. Each is installed when a test first asks for it."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import Goal, Question
from pytensor_bench.measure.scheduler import Limit, Scheduler
from scripts.simulation.machine import MemoryJournal

_HOME = Path(sys.prefix, "tools")
_FROM_DEBIAN = ("chromium", "valgrind")
_FROM_CONDA_FORGE = {"act": ["act"], "actionlint": ["actionlint", "shellcheck"]}


@functools.cache
def find(name):
    """None if this machine has no way to install it."""
    os.environ["PATH"] += f"{os.pathsep}{_HOME / name / 'bin'}"
    if not shutil.which(name):
        with lock():
            for command in [] if shutil.which(name) else _installers(name):
                subprocess.run(command, check=True)
    return shutil.which(name)


def require(name):
    return find(name) or pytest.skip(f"{name} is not on PATH, and can't be installed here")


def lock():
    """The tests run in several processes."""
    _HOME.mkdir(exist_ok=True)
    return FileLock(_HOME / "lock")


def _installers(name):
    if name in _FROM_DEBIAN and os.geteuid() == 0 and _is_debian():
        install = ["apt-get", "install", "--yes", "--no-install-recommends", name]
        return [["apt-get", "update"], install]
    if name in _FROM_CONDA_FORGE and shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge"]
        return [[*create, "--prefix", _HOME / name, *_FROM_CONDA_FORGE[name]]]
    return []


def _is_debian():
    """Not Ubuntu, whose Chromium is a snap."""
    release = Path("/etc/os-release")
    return release.exists() and "ID=debian" in release.read_text().split()


def one_pair(series, base, head):
    """The answer after one pair of real processes."""
    goal = Goal(*[lambda pairs: not pairs.log_ratios] * 2)
    with Processes() as processes:
        scheduler = Scheduler(processes, MemoryJournal(), Limit())
        return scheduler.ask([Question(series, base, head, goal=goal)])[0]
