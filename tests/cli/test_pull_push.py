"""Workspaces that share a branch of made-up results."""

import shutil

import pytest

from pytensor_bench.github.branch import Branch
from pytensor_bench.store import records, watch_state
from pytensor_bench.store.watch_state import Alert, WatchState


def state_file(shell):
    return watch_state.file_for(shell.folder / "results/commits")


def night(shell, now, due=(), over=None):
    state = WatchState.read(state_file(shell))
    state.update({commit: Alert("Slower", now, ["a"]) for commit in due}, lambda _: over, now)
    state.ran = now
    state.write(state_file(shell))


def test_a_later_push_without_the_alert_neither_drops_it_nor_raises_it_twice(
    new_shell, remote, github
):
    first, second, third = (new_shell() for _ in range(3))

    def share(shell):
        for command in (("push", remote), ("pull", remote), ("issues", "some/one")):
            assert shell.call(*command, **github.variables).returncode == 0
        return [issue["state"] for issue in github["issues"]]

    night(second, "2026-01-02")
    assert share(second) == []
    night(first, "2026-01-01", ["guilty"])
    assert share(first) == share(second) == ["open"]
    assert list(WatchState.read(state_file(second)).alerts) == ["guilty"]

    night(third, "2026-01-03", ["guilty"])
    third.call("issues", "some/one", **github.variables)
    assert share(third) == ["open"]
    night(first, "2026-01-04", over="Recovered")
    assert share(first) == share(third) == ["closed"]
    night(third, "2026-01-05", ["guilty"])
    assert share(third) == share(second) == ["closed", "open"]


def on_the_branch(shell, made, remote, file, content):
    """Push two results and the state of a watch, and then replace one file on the branch."""
    made.describe(["a.B.time_c"])
    for place in range(2):
        made.store(place, {"a.B.time_c": lambda _: 1})
    shutil.copytree(made.results.parent, shell.folder / "results")
    night(shell, "2026-01-01", ["guilty"])
    shell.call("push", remote)
    branch = Branch(str(remote), "results")
    with branch.checked_out() as folder:
        path = min(folder.glob(file))
        path.write_text(content)
        branch.push(folder)
        return str(path.relative_to(folder))


@pytest.mark.parametrize(
    "file",
    ["*/*/*-*.json", "*/*/machine.json", "*/benchmarks.json", "*/state.json", "*/versions.json"],
)
def test_a_damaged_file_on_the_branch_is_named_and_the_job_goes_on(new_shell, made, remote, file):
    first, second = new_shell(), new_shell()
    name = on_the_branch(first, made, remote, file, "{")
    pulled = second.call("pull", remote)
    assert (pulled.returncode, f"results of {remote}, {name} is damaged" in pulled.stderr) == (
        0,
        True,
    )
    assert len(records.read_all(second.folder / "results/commits")) == 2 - ("-" in file)
    pushed = first.call("push", remote)
    assert (pushed.returncode, f"{name} is damaged, and is now" in pushed.stderr) == (0, True)
    assert second.call("pull", remote).stderr == ""
    assert len(records.read_all(second.folder / "results/commits")) == 2
    assert list(WatchState.read(state_file(second)).alerts) == ["guilty"]


def test_a_newer_file_on_the_branch_is_named_by_its_place_there(shell, made, remote):
    name = on_the_branch(shell, made, remote, "*/state.json", '{"format": 99}')
    done = shell.call("pull", remote)
    assert (done.returncode, f"{remote}, {name} was written by a newer" in done.stderr) == (2, True)


def test_a_missing_branch_is_said_to_be_so_and_is_an_error_beside_the_usual_one(shell, remote):
    for name in ("results", "mine"):
        done = shell.call("pull", remote, "--branch", name)
        assert (done.returncode, f"has no branch {name}" in done.stderr) == (0, True)
    night(shell, "2026-01-01")
    shell.call("push", remote)
    done = shell.call("pull", remote, "--branch", "typo")
    assert (done.returncode, "has no branch typo. It has results" in done.stderr) == (2, True)
