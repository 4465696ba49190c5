"""Workspaces that share a branch of made-up results."""

from pytensor_bench._store import watch_state
from pytensor_bench._store.watch_state import Alert, WatchState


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
            assert shell.bench(*command, **github.variables).returncode == 0
        return [issue["state"] for issue in github["issues"]]

    night(second, "2026-01-02")
    assert share(second) == []
    night(first, "2026-01-01", ["guilty"])
    assert share(first) == share(second) == ["open"]
    assert list(WatchState.read(state_file(second)).alerts) == ["guilty"]

    night(third, "2026-01-03", ["guilty"])
    third.bench("issues", "some/one", **github.variables)
    assert share(third) == ["open"]
    night(first, "2026-01-04", over="Recovered")
    assert share(first) == share(third) == ["closed"]
    night(third, "2026-01-05", ["guilty"])
    assert share(third) == share(second) == ["closed", "open"]
