"""The tests use the real cache, so a second run does not build the eras again."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from packaging.version import Version

from pytensor_bench import bundle
from pytensor_bench.commands.init import init
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.histories.revisions import Release
from pytensor_bench.measuring.target import Sources, Target

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Shell:
    """A user's terminal in a workspace, with no way to answer a prompt or to reach GitHub."""

    def __init__(self, folder, repo=None):
        self.folder = folder
        init(folder, repo)

    def variables(self, **extra):
        fixed = {"PYTENSOR_BENCH_MACHINE": "bench", "GIT_ALLOW_PROTOCOL": "file", "COLUMNS": "200"}
        return os.environ | fixed | extra

    def run(self, program, *arguments, **variables):
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=self.folder,
            env=self.variables(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        done.output = done.stdout + done.stderr
        print(f"$ {program} {arguments}\n{done.output}")
        return done

    def bench(self, *arguments, **variables):
        done = self.run("pytensor-bench", *arguments, **variables)
        assert "Traceback" not in done.output
        return done

    def asv(self, *arguments, **variables):
        return self.run("asv", *arguments, **variables)


@pytest.fixture(scope="session")
def new_shell(tmp_path_factory):
    return lambda repo=None: Shell(tmp_path_factory.mktemp("work space é"), repo)


@pytest.fixture
def shell(new_shell):
    return new_shell()


@pytest.fixture(scope="session")
def on_release(tmp_path_factory):
    """A target, whose suite can have further modules."""

    def make(version, modules=(), workload_files=()):
        benchmarks = bundle.BENCHMARKS
        if modules:
            benchmarks = shutil.copytree(benchmarks, tmp_path_factory.mktemp("own") / "benchmarks")
            for module in modules:
                shutil.copy(module, benchmarks)
        install = ensure_install(Release.of(Version(version)))
        return Target(install, Sources(benchmarks, tuple(workload_files)))

    return make
