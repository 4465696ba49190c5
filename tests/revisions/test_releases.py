from datetime import UTC, datetime, timedelta

import pytest
from packaging.version import Version

from pytensor_bench.revisions import git, index, releases
from pytensor_bench.revisions.history import ReleaseHistory
from pytensor_bench.revisions.index import Upload
from pytensor_bench.revisions.revision import names_releases
from pytensor_bench.system.errors import BenchError


def uploads(*versions):
    start = datetime(2040, 1, 1, tzinfo=UTC)
    return [Upload(Version(name), start + timedelta(i)) for i, name in enumerate(versions)]


def tags(repo):
    return dict(line.split()[::-1] for line in git.lines(repo, "show-ref", "--tags"))


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return ReleaseHistory(tmp_path_factory.mktemp("releases") / "releases.git")


def test_hashes_are_the_same_on_every_machine(history):
    assert history.commit("3.1.2") == "cc26a4d447df551d49cdbf91ba0013a2dd014c96"


def test_the_known_releases_are_on_the_index():
    on_index = {upload.version for upload in index.uploads("pytensor")}
    assert {upload.version for upload in releases.known_uploads()} <= on_index


def test_growing_day_by_day_gives_the_history_that_a_newcomer_builds(tmp_path, history):
    later = uploads("90.0.0", "90.1.0", "90.0.1", "91.0.0rc1", "90.1.1")
    for day in range(len(later)):
        releases.extend(tmp_path / "grown.git", later[: day + 1])
    releases.extend(tmp_path / "new.git", later)
    assert tags(tmp_path / "grown.git") == tags(tmp_path / "new.git")
    assert tags(history.repo).items() < tags(tmp_path / "new.git").items()
    line = git.lines(tmp_path / "new.git", "log", "-3", "--format=%s", "main")
    assert line == ["PyTensor 90.1.1", "PyTensor 90.1.0", "PyTensor 90.0.0"]


def test_indexes_that_differ_in_dates_and_in_releases_give_the_same_hashes(tmp_path):
    later = uploads("90.0.0", "90.1.0", "90.0.1", "90.1.1")
    views = {"dated": later, "undated": [Upload(e.version, None) for e in later], "few": later[3:]}
    for name, listed in views.items():
        releases.extend(tmp_path / name, listed)
    dated, undated, few = (tags(tmp_path / name) for name in views)
    assert dated == undated and few.items() < dated.items()
    # A mirror that catches up puts the older release in its place.
    releases.extend(tmp_path / "few", later)
    line = git.lines(tmp_path / "few", "log", "-3", "--format=%s %cs", "main")
    assert tags(tmp_path / "few") == dated
    assert line == [
        f"PyTensor 90.{x}" for x in ("1.1 2040-01-04", "1.0 2040-01-02", "0.0 2040-01-01")
    ]


@pytest.mark.parametrize("stored", ["faf5db42", "38472813"], ids=["dated", "undated"])
def test_results_of_format_1_keep_the_hash_that_they_were_stored_under(
    tmp_path, monkeypatch, stored
):
    monkeypatch.setattr(releases, "current_uploads", lambda _: uploads("90.0.0", "90.1.0"))
    history = ReleaseHistory(tmp_path / "releases.git")
    history.update()
    assert not history.commit("90.1.0").startswith(stored)
    history.adopt({stored})
    history.update()
    assert history.commit("90.1.0").startswith(stored)
    assert [history.label(each) for each in history.commits("3.4.1..90.1.0")] == [
        "90.0.0",
        "90.1.0",
    ]


def test_a_release_that_leaves_the_index_stays(tmp_path):
    releases.extend(tmp_path / "r.git", uploads("90.0.0", "90.1.0"))
    before = tags(tmp_path / "r.git")
    releases.extend(tmp_path / "r.git", uploads("90.1.0"))
    assert tags(tmp_path / "r.git") == before


def test_each_spelling_names_the_same_release(history):
    assert len({history.commit(name) for name in ("3.1.2", "v3.1.2", "rel-3.1.2")}) == 1


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("3.0.7..3.1.2", ["3.1.1", "3.1.2"]),
        ("rel-3.1.1^..rel-3.1.2", ["3.1.1", "3.1.2"]),
        ("2.26.0^..v2.26.1", ["2.26.0", "2.26.1"]),
        ("3.1.2^!", ["3.1.2"]),
    ],
)
def test_ranges_read_as_in_git(history, name, labels):
    assert names_releases([name])
    assert [history.label(commit) for commit in history.commits(name)] == labels


@pytest.mark.parametrize("name", ["main", "3.1.2..main", "1234abcd", "HEAD~3"])
def test_other_names_belong_to_the_commit_history(name):
    assert not names_releases([name])


def test_a_withdrawn_release_is_refused(history):
    with pytest.raises(BenchError, match="withdrawn"):
        history.commit("2.33.0")
