"""watch.yml itself, night after night. Each night starts from what the last one left."""

import shutil
import sys

import pytest

from pytensor_bench.revisions import git
from pytensor_bench.store import records
from scripts.upstream import EXECUTOR
from tests.github.hub import GITHUB, TOOL

pytestmark = pytest.mark.slow

GRAPH = """
import numpy as np, pytensor.tensor as pt
def build():
    x = pt.vector("x")
    return [x], pt.exp(x), [np.zeros(3)]
"""
CRASH = "Function.__call__ = lambda *args, **kwargs: __import__('os').abort()"
# This environment's command, on three series.
BENCH = rf"""#!/bin/sh
[ "$1" = watch ] && set -- "$@" --threshold 100% -b '^user\..*time_c'
exec "{sys.executable}" -m pytensor_bench "$@"
"""
# The shards share one home here.
WORKFLOW = (
    (GITHUB / "workflows/watch.yml")
    .read_text()
    .replace("fail-fast: false", "fail-fast: false\n      max-parallel: 1")
)
MERGE = "Merge, alert and publish"


def test_a_first_night_a_second_a_lost_shard_a_re_run_and_a_damaged_file(new_hub, github, tmp_path):
    hub = new_hub(keeps=("stacks", "packages", "archives", "installs"))
    pytensor = hub.repository("pymc-devs/pytensor")
    first = pytensor.release("3.1.1")
    (hub.tool.path / "scripts/bench").write_text(BENCH)
    for name in "abc":
        (hub.tool.path / f"workloads/{name}.py").write_text(GRAPH)
    hub.tool.commit("Watch three graphs")

    def night(*shards, again=False):
        only = [f"--matrix=shard:{each}" for each in shards]
        done = hub.run(WORKFLOW, "schedule", TOOL, *only, again=again)
        done.overview = (hub.folder / "pages/commits/overview.html").read_text()
        return done

    def stored(commit):
        shutil.rmtree(tmp_path / "branch", ignore_errors=True)
        git.output(tmp_path, "clone", "--branch=results", str(hub.tool.path), "branch")
        own = [r for r in records.read_all(tmp_path / "branch/commits") if r.commit == commit]
        return sorted(each.outcome.status for r in own for each in r.readings.values())

    done = night()
    assert (done.returncode, stored(first)) == (0, ["ok"] * 3)
    assert done.stdout.count("Cache saved") == 3 and not github["issues"]

    # The second night finds a crash.
    crash = pytensor.append(EXECUTOR, CRASH, "Crash")
    done = night()
    assert (done.failed, stored(crash)) == ([MERGE], ["broken"] * 3)
    assert done.stdout.count("Cache restored") == 3 and "Compiling pytensor" not in done.stdout
    [issue] = github["issues"]
    assert crash[:8] in issue["title"] and crash[:8] in done.overview
    assert any("Aborted" in log.read_text() for log in done.artifacts.glob("1-logs-*/*.log"))

    # Only one shard uploads.
    pytensor.git("revert", "--no-edit", crash)
    mended = pytensor.git("rev-parse", "HEAD")
    done = night(1)
    assert (done.failed, stored(mended)) == ([MERGE], ["ok"])
    for text in (done.stdout, done.overview):
        assert "Shard 2/3 is missing" in text and "Shard 3/3 is missing" in text
    assert [each["state"] for each in github["issues"]] == ["open"]

    # The jobs that failed are run again.
    done = night(2, 3, again=True)
    assert (done.returncode, stored(mended)) == (0, ["ok"] * 3)
    assert "is missing" not in done.overview
    assert [each["state"] for each in github["issues"]] == ["closed"]

    # A file is cut short on the branch, and two more on their way from a shard.
    branch = tmp_path / "branch"
    next(branch.glob(f"commits/*/{first[:8]}-*.json")).write_text("{")
    identity = "-c", "user.name=test", "-c", "user.email="
    git.output(branch, *identity, "commit", "--all", "--message", "Damage")
    git.output(branch, "push")
    late = shutil.copytree(done.artifacts / "2-shard-3", hub.folder / "artifacts/4/1-shard-3")
    for pattern in ("*/commits.watch/shard.json", f"*/commits/*/{crash[:8]}-*.json"):
        next(late.glob(pattern)).write_text("")
    last = pytensor.commit("Quiet")
    done = night(1, 2)
    assert (done.failed, stored(last), stored(crash)) == ([MERGE], ["ok"] * 2, ["broken"] * 3)
    assert "shard.json is damaged" in done.overview and "is damaged, and is now" in done.stdout
    assert len(github["issues"]) == 1
