"""Measure --pytest on a clone's benchmarks against its targets. Exits 1 if one is missed."""

import argparse
import contextlib
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pytensor_bench.cli.options import Options
from pytensor_bench.environments.stacks import pip_install
from pytensor_bench.measure import pytest_tests
from pytensor_bench.measure.pytest_tests import USUAL_PATH
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.revisions import git
from pytensor_bench.system import bundle, platforms
from pytensor_bench.system.units import change, first_of, quantity
from scripts.signature_trial.main import print_rows
from scripts.signature_trial.soundness import Row
from scripts.signature_trial.timing import bench

_PARTS = ("cases", "readings", "table", "affected", "itself")
_PLUGIN = "pytest-benchmark==5.3.1"
_READ, _ROUNDS, _TOLERANCE = 20, 9, 0.1
# A round of these takes minutes.
_TOO_LONG = "_compile_"
_ALL = ("--pytest", USUAL_PATH)
# A plugin by which plain pytest waits before each case, and says when it has ended. It gets our
# draws too, since one test draws its shapes.
_TURNS = """
import os, socket, sys, pytest
sys.path.append(os.environ["ROOT"])
from benchmarks.harness.timing.seeding import seeded
turns = socket.socket(fileno=int(os.environ["TURNS"]))

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    is_waited_for = turns.recv(1)
    with seeded():
        result = yield
    turns.send(b".") if is_waited_for else None
    return result
"""


def main() -> int:
    parser = argparse.ArgumentParser("scripts/pytest-trial", description=__doc__)
    parser.add_argument("repo", type=Path, help="a clone of PyTensor")
    parser.add_argument("--part", choices=_PARTS, action="append", help="default: all")
    parser.add_argument("--commit", default="main", help="whose tests; the last of the ten")
    parser.add_argument("--table", nargs=2, metavar=("COMMIT", "PATH"), help="against its parent")
    return print_rows(_rows(parser.parse_args()))


def _rows(args: argparse.Namespace) -> Iterator[Row]:
    parts, repo = args.part or _PARTS, str(args.repo)
    if {"cases", "readings"}.intersection(parts):
        with tempfile.TemporaryDirectory() as scratch:
            plain = _PlainPytest(repo, args.commit, Path(scratch))
            yield from _cases(plain, repo, args.commit) if "cases" in parts else ()
            yield from _readings(plain) if "readings" in parts else ()
    if "table" in parts and args.table:
        commit, path = args.table
        seconds, report = bench("compare", f"{commit}^", commit, "--repo", repo, "--pytest", path)
        yield f"{commit} on {path}", _summary(seconds, report), "at most 2 min", seconds <= 120
    if "affected" in parts:
        yield from _ten_commits(repo, args.commit)
    if "itself" in parts:
        for options in (("--affected", *_ALL), ("--pytest", f"{USUAL_PATH}/test_function.py")):
            seconds, report = bench("compare", args.commit, args.commit, "--repo", repo, *options)
            is_quiet = not _changes(report) and not report["not_done"]
            yield f"itself, {' '.join(options)}", _summary(seconds, report), "no alarm", is_quiet


class _PlainPytest:
    """pytest with the real pytest-benchmark, on the same install and packages."""

    def __init__(self, repo: str, commit: str, scratch: Path) -> None:
        options = Options(repo, pytest_paths=[USUAL_PATH])
        self.target: Target = options.target(commit)
        self.series = options.choose(self.target, "full")
        self.root = pytest_tests.find(USUAL_PATH, self.target.install.revision, scratch).root
        self._scratch, self.report = scratch, scratch / "report"
        plugin = ["--target", str(scratch / "site"), _PLUGIN]
        pip_install(self.target.python, plugin, "pip could not install pytest-benchmark.")
        (scratch / "site" / "turns.py").write_text(_TURNS, encoding="utf-8")

    @contextlib.contextmanager
    def running(self, *arguments: str, report_option: str) -> Iterator[Callable[[], None]]:
        """It gives a function that lets one case run. The rest run when the block ends."""
        variables = self.target.variables("pytest")
        variables["PYTHONPATH"] += f"{os.pathsep}{self._scratch / 'site'}"
        command = [str(self.target.python), "-m", "pytest", "-q", "-pno:cacheprovider", "-pturns"]
        command += [*arguments, f"{report_option}={self.report}"]
        ours, theirs = socket.socketpair()
        variables |= {"TURNS": str(theirs.fileno()), "ROOT": str(bundle.ROOT)}
        options: Any = {"cwd": self.root, "env": variables, "stdout": sys.stderr}
        with subprocess.Popen(command, pass_fds=[theirs.fileno()], **options) as process, ours:
            theirs.close()

            def one_case() -> None:
                os.sched_setaffinity(process.pid, platforms.best_cores()[-1:])
                ours.send(b".")
                ours.recv(1)

            yield one_case

    def node_of(self, series: Series) -> str:
        assert self.target.sources.tests
        tests = json.loads(self.target.sources.tests.read_bytes())
        test = next(each for each in tests if series.benchmark.startswith(f"{each['name']}."))
        case = "" if series.index is None else f"[{test['ids'][series.index]}]"
        return f"{Path(test['file']).relative_to(self.root)}::{test['function']}{case}"


def _cases(plain: _PlainPytest, repo: str, commit: str) -> Iterator[Row]:
    seconds, report = bench("check", commit, "--repo", repo, *_ALL)
    nodes = {series.name: plain.node_of(series) for series in plain.series}
    ours = {nodes[row["benchmark"]]: row["status"] for row in report["results"]}
    with plain.running(USUAL_PATH, "--benchmark-disable", report_option="--junit-xml"):
        theirs = {}
    for case in ElementTree.parse(plain.report).iter("testcase"):
        ends = {each.tag for each in case} & {"error", "failure", "skipped"}
        node = f"{case.attrib['classname'].replace('.', '/')}.py::{case.attrib['name']}"
        theirs[node] = "skipped" if "skipped" in ends else "broken" if ends else "ok"
    for name, own in (("check", ours), ("plain pytest", theirs)):
        statuses = list(own.values())
        yield name, ", ".join(f"{statuses.count(s)} {s}" for s in sorted({*statuses})), "", True
    differing = sorted({node for node, _ in ours.items() ^ theirs.items()})
    figure = f"{first_of(differing) or 'none'}; check took {seconds:.0f} s"
    yield "cases that differ", figure, "none", not differing


def _readings(plain: _PlainPytest) -> Iterator[Row]:
    """In pairs, on one core, since the machine's speed moves by more than 10% within seconds."""
    nodes = {plain.node_of(series): series for series in _varied(plain)}
    pairs: dict[str, list[tuple[float, float]]] = {node: [] for node in nodes}
    # As we run them: no debugging settings, no collector, and batches of a millisecond.
    options = ["--noconftest", "--benchmark-disable-gc"]
    options += ["--benchmark-max-time=0.3", "--benchmark-min-time=0.001"]
    for _ in range(_ROUNDS):
        ours = {}
        running = plain.running(*nodes, *options, report_option="--benchmark-json")
        with running as one_case, WorkerPool(plain.target) as pool:
            for node, series in nodes.items():
                pool.worker(series).prepare(series)
                one_case()
                take_turns([participant := Participant(pool, series)])
                ours[node] = statistics.median(participant.samples)
        for each in json.loads(plain.report.read_bytes())["benchmarks"]:
            pairs[each["fullname"]].append((ours[each["fullname"]], each["stats"]["median"]))
    for node, own in pairs.items():
        ratios = sorted(one / other for one, other in own)
        ratio, seconds = statistics.median(ratios), statistics.median(one for one, _ in own)
        figure = f"{quantity(seconds)}, {change(ratio, (ratios[0], ratios[-1]))} of its own"
        yield node, figure, "within 10%", abs(ratio - 1) <= _TOLERANCE


def _varied(plain: _PlainPytest) -> list[Series]:
    """One from each file: its first case, and in every other file its last one that runs."""
    by_file: dict[str, list[Series]] = {}
    for series in sorted(plain.series, key=lambda each: each.benchmark):
        if _TOO_LONG not in series.name:
            by_file.setdefault(series.benchmark.split(".")[1], []).append(series)
    chosen = []
    with WorkerPool(plain.target) as pool:
        for place, own in enumerate(by_file.values()):
            ordered = reversed(own) if place % 2 else own
            chosen += [next(s for s in ordered if _runs(pool, s))]
    return [chosen[round(i * (len(chosen) - 1) / (_READ - 1))] for i in range(_READ)]


def _runs(pool: WorkerPool, series: Series) -> bool:
    return pool.attempt(series, lambda worker: worker.ask("check", name=series.name)).status == "ok"


def _ten_commits(repo: str, last: str) -> Iterator[Row]:
    """The tests alone. Beside the suite they share its time limits, and so add no more."""
    commits = git.lines(Path(repo), "rev-list", "--first-parent", "--reverse", "-10", last)
    seconds, _ = bench("affected", f"{commits[0]}~30", f"{commits[0]}^", "--repo", repo, *_ALL)
    yield "the signatures of two new revisions", f"{seconds:.0f} s", "", True
    times = []
    for commit in commits:
        seconds, report = bench(
            "compare", f"{commit}^", commit, "--repo", repo, "--affected", *_ALL
        )
        times.append(seconds)
        yield commit[:9], _summary(seconds, report), "", True
    median = statistics.median(times)
    yield "the median of ten", f"{median:.0f} s", "at most 3 min", median <= 180


def _changes(report: Any) -> Sequence[str]:
    return [
        f"{row['benchmark']} {row['verdict']} {change(row['ratio'])}".strip()
        for row in report["results"]
        if row["verdict"] in ("broken", "slower", "fixed", "faster", "new")
    ]


def _summary(seconds: float, report: Any) -> str:
    rows = report["results"]
    differing, timed = (sum(bool(row.get(key)) for row in rows) for key in ("differs", "samples"))
    parts = [f"{seconds:.0f} s", f"{differing} differ, {timed} timed", *_changes(report)]
    return "; ".join(parts + ["incomplete"] * bool(report["not_done"]))


if __name__ == "__main__":
    sys.exit(main())
