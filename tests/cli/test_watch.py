"""A history that grows between runs. Its slowdowns are hundredfold, and the threshold twofold."""

import pytest

from pytensor_bench.store import records
from scripts.upstream import EXECUTOR, SLOWDOWN, Upstream

pytestmark = pytest.mark.slow

GRAPH = """
import numpy as np, pytensor.tensor as pt
def build():
    x = pt.vector("x")
    return [x], pt.exp(x), [np.zeros({size})]
"""
CRASH = "Function.__call__ = lambda *args, **kwargs: __import__('os').abort()"


@pytest.fixture
def repo(tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    repo.release("3.1.1")
    return repo


def test_exactly_the_right_alerts_open_and_close(new_shell, repo, github):
    shell = new_shell(str(repo.path))
    for name, size in (("short", 10), ("long", 100)):
        (shell.folder / f"workloads/{name}.py").write_text(GRAPH.format(size=size))

    def watch(code, opened=(), closed=()):
        done = shell.report("watch", "main", "-b", r"^user\..*time_c", "--threshold", "100%")
        assert (done.returncode, done.data["opened"], done.data["closed"]) == (
            code,
            [*opened],
            [*closed],
        )
        assert shell.bench("issues", "some/one", **github.variables).returncode == 0
        done.alerts = {alert["commit"]: alert for alert in done.data["alerts"]}
        return done

    start = repo.commit("Before the watch began")
    watch(0)
    assert [record.commit for record in records.read_all(shell.folder / "results/commits")] == [
        start
    ]
    assert "is measured already" in watch(0).stderr

    slow = repo.append(EXECUTOR, SLOWDOWN, "Dawdle $(touch pwned) @everyone")
    repo.commit("Quiet")
    alert = watch(1, opened=[slow]).alerts[slow]
    assert sorted(alert["benchmarks"]) == ["user.long.time_c", "user.short.time_c"]
    assert "dawdle" in alert["body"] and "@everyone" not in alert["body"]
    assert len(list((shell.folder / "html/commits/explanations").iterdir())) == 1

    repo.commit("Quiet again")
    watch(0)
    crash = repo.append(EXECUTOR, CRASH, "Crash")
    watch(1, opened=[crash])

    repo.git("revert", "--no-edit", crash)
    entry = f'\ufeff[[accepted]]\r\ncommit = "{slow[:10]}"\r\nreason = "Worth it"\r\n'
    (shell.folder / "accepted.toml").write_text(entry)
    alerts = watch(0, closed=sorted([crash, slow])).alerts
    assert alerts[crash]["why_closed"].startswith("Recovered")
    assert alerts[slow]["why_closed"] == "Accepted: Worth it"

    repo.git("reset", "--hard", start)
    again = repo.append(EXECUTOR, CRASH, "Crash on the rewritten branch")
    watch(1, opened=[again])
    repo.git("reset", "--hard", start)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now", "--quiet")
    assert "no longer on the branch" in watch(0, closed=[again]).alerts[again]["why_closed"]

    repo.append("pytensor/scan/scan_perform.pyx", "def broken(:", "Break the build")
    watch(2)
    assert "The last watch failed" in (shell.folder / "html/commits/overview.html").read_text()
    assert [issue["state"] for issue in github["issues"]] == ["closed"] * 3
    assert not list(shell.folder.rglob("pwned"))


@pytest.mark.parametrize("command", ["watch", "run"])
def test_with_nothing_named_it_says_which_history_and_how_to_name_the_clone(
    new_shell, repo, command
):
    done = new_shell(str(repo.path)).bench(command, "-b", "nothing")
    assert f"releases. For the commits of {repo.path}, run `pytensor-bench {command} main`" in (
        done.stderr
    )
