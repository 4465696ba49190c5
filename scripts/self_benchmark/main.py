"""Measure the tool against its three targets. Exits 1 if one is missed."""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from asv.config import Config
from asv.plugins.virtualenv import Virtualenv
from asv.repo import get_repo

from pytensor_bench.asv_bridge import configs, plugin
from pytensor_bench.cli.init import init
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.target import Target
from pytensor_bench.reports.document import Table, as_text
from pytensor_bench.store.workspace import COMMITS_CONFIG, Workspace
from pytensor_bench.system import console, programs
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.units import quantity, times
from scripts.upstream import Upstream

# It builds on each Python that can be the host.
_RELEASE = "2.38.3"
_NEW_COMMITS = 5
_READ = (
    r"Exp\.time_(c|numba|jax|direct_numpy)\(True",
    r"Fibonacci\.time_(c|direct_numba)\(",
)
_HERE = Path(__file__).parent

# What was measured, the figure, the target, and whether it is met.
Row = tuple[str, str, str, bool]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        upstream, workspace = Upstream(Path(scratch, "pytensor")), Workspace(Path(scratch, "bench"))
        upstream.release(_RELEASE)
        init(workspace.root, str(upstream.path))
        ready, first_import, target = _our_installs(upstream, workspace)
        wheel = _stock_build(upstream, Path(scratch))
        rows = [
            ("a new commit made ready", quantity(ready), "at most 3 s", ready <= 3),
            ("its first import, once", quantity(first_import), "", True),
            ("stock asv's wheel", quantity(wheel), "", True),
            ("wheel over ready", times(wheel / ready), "at least 20x", wheel / ready >= 20),
            _compiles(workspace),
            *_readings(target),
        ]
    table = [[*row[:3], "" if row[3] else "MISSED"] for row in rows]
    print(as_text([Table(["", "measured", "target", ""], table, (1,))]))
    return 0 if all(row[3] for row in rows) else 1


def _seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def _our_installs(upstream: Upstream, workspace: Workspace) -> tuple[float, float, Target]:
    conf = configs.load(workspace, COMMITS_CONFIG)
    repo, environment = get_repo(conf), plugin.environment.ErasEnvironment(conf, "auto", {}, {})
    environment.install_project(conf, repo, upstream.git("rev-parse", "HEAD"))
    costs = []
    for _ in range(_NEW_COMMITS):
        commit = upstream.append("pytensor/printing.py", f"# {time.time_ns()}", "A new commit")
        costs.append(_seconds(partial(environment.install_project, conf, repo, commit)))
    target = environment.target
    command = [str(target.python), "-c", "import pytensor.tensor"]
    load = partial(programs.run, command, "PyTensor does not import.", env=target.variables(None))
    return statistics.median(costs), _seconds(load), target


def _stock_build(upstream: Upstream, scratch: Path) -> float:
    """Only the wheel, by the quickest command that works: asv's default fails on PyTensor."""
    console.note("Building a wheel with stock asv")
    conf = Config.from_json(
        {
            "project": "pytensor",
            "repo": str(upstream.path),
            "dvcs": "git",
            "env_dir": str(scratch / "env"),
            "build_command": ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"],
        }
    )
    environment = Virtualenv(conf, "{}.{}".format(*sys.version_info), {}, {})
    repo, commit = get_repo(conf), upstream.git("rev-parse", "HEAD")
    environment.create()
    environment.checkout_project(repo, commit)
    environment._set_build_dirs(environment._build_root, str(scratch / "wheels"))
    return _seconds(partial(environment._build_project, repo, commit, environment._build_root))


def _compiles(workspace: Workspace) -> Row:
    console.note("Counting compiles under stock asv run")
    shutil.copy(_HERE / "counted.py", workspace.root / "workloads")
    command = [sys.executable, "-m", "asv", "run", "-b", "counted.time_(c|numba|jax)", "main^!"]
    programs.run(command, "asv run failed.", cwd=workspace.root)
    by_process = Counter((workspace.root / "workloads" / "compiles.log").read_text().split())
    counts = list(by_process.values())
    return "compiles in each process", ", ".join(map(str, counts)), "1", counts == [1, 1, 1]


def _readings(target: Target) -> Iterator[Row]:
    for series in Selection(patterns=_READ).of(target):
        console.note(f"Reading {series.name}")
        printed = programs.run(
            [target.python, _HERE / "readings.py", target.sources.benchmarks, series.asv_id],
            f"{series.name} failed.",
            env=target.variables(None),
        )
        seconds, ratio = json.loads(printed.splitlines()[-1])
        subject = f"{series.name} over timeit's {quantity(seconds)}"
        yield subject, f"{ratio:.3f}", "0.9 to 1.1", 0.9 <= ratio <= 1.1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        console.note(f"error: {error}")
        sys.exit(2)
