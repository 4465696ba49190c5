import pytest

from pytensor_bench.measure import commit_range
from pytensor_bench.revisions.history import ReleaseHistory


@pytest.fixture(scope="module")
def eras(tmp_path_factory):
    history = ReleaseHistory(tmp_path_factory.mktemp("releases") / "releases.git")

    def along(first, last):
        commits = [history.commit(first), *history.commits(f"{first}..{last}")]
        return [(history.label(p.commit), p.era.name) for p in commit_range.line(history, commits)]

    return along


def test_a_range_stays_on_one_era_if_one_runs_all_of_it(eras):
    assert {era for _, era in eras("2.31.0", "2.36.0")} == {"numpy2"}


def test_a_change_of_era_is_a_step_of_its_own_on_one_release(eras):
    found = eras("2.26.0", "2.35.0")
    assert found[-3:] == [("2.34.0", "numpy1"), ("2.34.0", "numpy2"), ("2.35.0", "numpy2")]
    assert {era for _, era in found[:-2]} == {"numpy1"}
