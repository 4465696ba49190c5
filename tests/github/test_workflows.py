"""The workflows' own `run` steps, against local repositories and a stand-in for gh."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytensor_bench._revisions import git
from pytensor_bench._store import records
from pytensor_bench._system import bundle
from scripts.upstream import EXECUTOR, Upstream

GITHUB = bundle.ROOT / ".github"
WORKFLOWS = [*GITHUB.glob("workflows/*.yml"), *GITHUB.glob("examples/*.yml")]
SELECTION = r"^user\..*time_c"
GRAPH = """
import numpy as np, pytensor.tensor as pt
def build():
    x = pt.vector("x")
    return [x], pt.exp(x), [np.zeros(3)]
"""
CRASH = "Function.__call__ = lambda *args, **kwargs: __import__('os').abort()"


def scripts_of(file, job=None):
    document = yaml.safe_load((GITHUB / file).read_text())
    return [
        step["run"]
        for step in (document["jobs"][job] if job else document["runs"])["steps"]
        if "run" in step
    ]


def run_steps(shell, scripts, **variables):
    """As a runner would, but with this environment's command, and with a small selection."""
    bench = shell.folder / "scripts/bench"
    bench.parent.mkdir(exist_ok=True)
    (shell.folder / "a/b/c").mkdir(parents=True, exist_ok=True)
    bench.write_text(
        '#!/bin/sh\n[ "$1" = watch ] && set -- "$@" --threshold 100% -b "$SELECTION"\n'
        f'exec "{sys.executable}" -m pytensor_bench "$@"\n'
    )
    bench.chmod(0o755)
    fixed = {
        "SELECTION": SELECTION,
        "GITHUB_REPOSITORY": "some/one",
        "GITHUB_ACTION_PATH": str(shell.folder / "a/b/c"),
        "GITHUB_OUTPUT": str(shell.folder / "output"),
        "GITHUB_STEP_SUMMARY": str(shell.folder / "summary.md"),
        "RUNNER_TEMP": str(shell.folder),
    }
    settings = {"cwd": shell.folder, "env": shell.variables(**fixed | variables)}
    return [
        subprocess.call(["bash", "-eo", "pipefail", "-c", each], **settings) for each in scripts
    ]


@pytest.fixture
def repo(tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    repo.release("3.1.1")
    return repo


def test_actionlint_finds_nothing():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH, and there was no micromamba to fetch it")
    assert subprocess.call(["actionlint", *WORKFLOWS]) == 0


def test_zizmor_finds_nothing():
    files = [*WORKFLOWS, *GITHUB.glob("actions/*/action.yml")]
    assert subprocess.call([Path(sys.executable).with_name("zizmor"), "--offline", *files]) == 0


def test_three_shards_give_what_one_run_does_and_a_missing_one_is_named(
    new_shell, repo, github, tmp_path
):
    git.output(tmp_path, "init", "--bare", "remote.git")
    common = github.variables | {
        "PYTENSOR": str(repo.path),
        "RESULTS": str(tmp_path / "remote.git"),
    }

    def with_workloads():
        shell = new_shell()
        for name in "abc":
            (shell.folder / f"workloads/{name}.py").write_text(GRAPH)
        return shell

    def night(shards):
        planner, reporter = new_shell(), new_shell()
        assert run_steps(planner, scripts_of("workflows/watch.yml", "tip"), **common) == [0]
        tip = (planner.folder / "output").read_text().strip().removeprefix("commit=")
        for number in shards:
            shell, steps = with_workloads(), scripts_of("workflows/watch.yml", "measure")
            assert run_steps(shell, steps, TIP=tip, SHARD=f"{number}/3", **common) == [0, 0]
            shutil.copytree(shell.folder / "results", reporter.folder / f"shards/shard-{number}")
        return reporter, run_steps(reporter, scripts_of("workflows/watch.yml", "report"), **common)

    def results(shell):
        stored = records.read_all(shell.folder / "results/commits")
        return {
            (r.commit, name, each.outcome.status)
            for r in stored
            for name, each in r.readings.items()
        }

    merged, codes = night([1, 2, 3])
    alone = with_workloads()
    alone.bench("watch", "--repo", repo.path, "-b", SELECTION, "--budget", "1h")
    assert (codes, results(merged), len(results(alone))) == ([0, 0, 0], results(alone), 3)

    crash = repo.append(EXECUTOR, CRASH, "Crash")
    merged, codes = night([1])
    assert (codes, len(results(merged))) == ([0, 2, 0], 4)
    assert "Shard 2/3 is missing" in (merged.folder / "summary.md").read_text()
    assert "Shard 2/3 is missing" in (merged.folder / "html/commits/overview.html").read_text()
    assert run_steps(merged, scripts_of("workflows/watch.yml", "report"), **common) == [0, 2, 0]
    [issue] = github["issues"]
    assert crash[:8] in issue["title"]


def test_the_gate_fails_on_a_regression_and_its_one_comment_is_posted_all_the_same(
    shell, repo, github
):
    repo.git("switch", "--create", "feature")
    head = repo.append(EXECUTOR, CRASH, "Crash")
    repo.git("switch", "main")
    base = repo.append(EXECUTOR, CRASH + "  # Too.", "Crash after the branch has left")
    repo.git("clone", "--no-tags", str(repo.path), str(shell.folder / "pytensor-under-test"))
    inputs = {
        "SUITE": "quick",
        "BENCH": r"Exp\.time_c",
        "THRESHOLD": "100%",
        "TAGS_FROM": str(repo.path),
    }
    gate = scripts_of("actions/gate/action.yml")
    assert run_steps(shell, gate[:1], GITHUB_EVENT_NAME="pull_request_target") == [2]
    assert run_steps(
        shell, gate, GITHUB_EVENT_NAME="pull_request", BASE=base, HEAD=head, **inputs
    ) == [0, 1]
    assert "1 broken" in (shell.folder / "summary.md").read_text()

    report = json.loads((shell.folder / "report.json").read_bytes())
    report["results"][0]["reason"] = "@everyone <script> " + "x" * 100
    report["results"] *= 3000
    forged = {"id": 1, "user": {"login": "stranger"}, "body": "<!-- pytensor-bench compare -->"}
    pulls = [{"number": n, "head": {"sha": head if n == 150 else "other"}} for n in range(200)]
    github.set(pulls=pulls, comments={"150": [forged] * 120})
    comment = scripts_of("actions/comment/action.yml")
    assert run_steps(shell, comment, HEAD=head, **github.variables) == [0]
    assert "could not be compared" in github["comments"]["150"][-1]["body"]
    (shell.folder / "untrusted").mkdir()
    (shell.folder / "untrusted/report.json").write_text(json.dumps(report))
    assert run_steps(shell, comment, HEAD=head, **github.variables) == [0]
    [ours] = github["comments"]["150"][120:]
    assert "3000 broken" in ours["body"] and "did not fit" in ours["body"]
    assert "@everyone" not in ours["body"] and "<script>" not in ours["body"]
