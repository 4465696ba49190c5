import pytest

from pytensor_bench.github import issues
from pytensor_bench.github.api import Repository
from pytensor_bench.store.watch_state import Alert, WatchState

STATE = WatchState(alerts={"abc": Alert("Slower", "By much", ["a"], "2026-01-01")})


@pytest.fixture
def synchronise(github, monkeypatch):
    for name, value in github.variables.items():
        monkeypatch.setenv(name, value)
    return lambda: list(issues.synchronise(Repository("some/one"), STATE))


@pytest.mark.parametrize("token", [{}, {"login": "visitor"}], ids=["of Actions", "of a person"])
def test_an_issue_without_its_label_is_raised_once(github, synchronise, token):
    github.set(can_push=False, **token)
    assert [len(synchronise()) for _ in range(2)] == [1, 0]
    assert [each["labels"] for each in github["issues"]] == [[]]


def test_a_strangers_copy_of_the_mark_silences_nothing(github, synchronise):
    synchronise()
    [ours] = github["issues"]
    github.set(issues=[ours | {"labels": [], "user": {"login": "stranger"}, "state": "closed"}])
    assert len(synchronise()) == 1


def test_one_that_another_maintainers_token_has_raised_counts(github, synchronise):
    synchronise()
    github.set(issues=github["issues"], login="maintainer")
    assert synchronise() == []
