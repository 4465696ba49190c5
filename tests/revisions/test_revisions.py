import pytest

from pytensor_bench.cli import revision_names
from pytensor_bench.environments.installs import era_of
from pytensor_bench.revisions.history import CommitHistory
from pytensor_bench.revisions.revision import Commit, Folder
from pytensor_bench.system.errors import BenchError, UnavailableError, UnbuildableError
from scripts.upstream import Upstream


@pytest.fixture
def upstream(tmp_path):
    repo = Upstream(tmp_path / "a clone")
    (repo.path / "pytensor").mkdir()
    repo.append("pytensor/__init__.py", "", "Start")
    repo.git("tag", "rel-2.34.0")
    return repo


def test_a_commit_stands_after_the_highest_release_behind_it_even_through_a_merge(upstream):
    upstream.git("switch", "--create", "patches")
    upstream.commit("Patch")
    upstream.git("switch", "main")
    upstream.commit("Feature")
    upstream.git("tag", "rel-2.35.0")
    upstream.commit("More")
    upstream.git("tag", "rel-2.34.1", "patches")
    upstream.git("merge", "--no-edit", "patches")
    head = upstream.git("rev-parse", "HEAD")
    assert str(Commit.of(upstream.path, head).version) == f"2.35.0+3.g{head[:8]}"


def test_a_clone_without_tags_is_told_to_fetch_them(upstream):
    upstream.git("tag", "--delete", "rel-2.34.0")
    with pytest.raises(UnbuildableError, match="Fetch upstream's tags"):
        Commit.of(upstream.path, upstream.git("rev-parse", "HEAD"))


def test_a_folder_is_taken_with_its_uncommitted_changes_and_without_its_builds(upstream, tmp_path):
    clean = Folder.of(upstream.path)
    (upstream.path / "pytensor" / "stale.so").write_text("built elsewhere")
    assert Folder.of(upstream.path).identity == clean.identity
    (upstream.path / "pytensor" / "new.py").write_text("x = 1")
    changed = Folder.of(upstream.path)
    changed.unpack(tmp_path / "copy")
    assert changed.identity != clean.identity
    assert {p.name for p in (tmp_path / "copy/pytensor").iterdir()} == {"__init__.py", "new.py"}


def test_a_mirror_follows_its_source(upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path / "cache"))
    CommitHistory(upstream.path.as_uri())
    new = upstream.commit("Later")
    history = CommitHistory(upstream.path.as_uri())
    history.update()
    assert history.commit("main") == new


def test_a_name_is_never_taken_for_an_option_of_git(upstream, tmp_path):
    with pytest.raises(BenchError, match="is not a revision"):
        CommitHistory(str(upstream.path)).commits(f"--output={tmp_path}/x..main")
    assert not list(tmp_path.glob("x*"))


def test_a_name_that_only_looks_like_a_release_is_resolved_by_the_clone(upstream, monkeypatch):
    upstream.git("branch", "3.1.x")
    upstream.git("tag", "rel-3.2.0rc1")
    monkeypatch.chdir(upstream.path)
    found = revision_names.revisions(["3.1.x", "rel-3.2.0rc1"], None)
    assert [each.identity for each in found] == [upstream.git("rev-parse", "HEAD")] * 2


@pytest.mark.parametrize("repo", [None, "."])
def test_a_branch_named_as_a_release_is_refused_with_a_spelling_for_each(
    upstream, monkeypatch, repo
):
    branch = upstream.commit("Work")
    upstream.git("branch", "2.34.0")
    monkeypatch.chdir(upstream.path)
    with pytest.raises(BenchError, match=r"rel-2.34.0 for the release, or heads/2.34.0 for the"):
        revision_names.revisions(["2.34.0"], repo)
    release, work = revision_names.revisions(["rel-2.34.0", "heads/2.34.0"], repo)
    assert (release.label, work.identity) == ("2.34.0", branch)


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_clone_whose_tags_lag_behind_its_code_is_told_to_fetch_them(upstream, is_folder):
    def era_with(numpy):
        (upstream.path / "pyproject.toml").write_text(f'[project]\ndependencies = ["{numpy}"]')
        commit = upstream.commit("Later")
        return era_of(Folder.of(upstream.path) if is_folder else Commit.of(upstream.path, commit))

    upstream.git("tag", "--delete", "rel-2.34.0")
    upstream.git("tag", "rel-2.26.0")
    assert era_with("numpy>=1.17").name == "numpy1"
    with pytest.raises(UnavailableError, match="git fetch --tags"):
        era_with("numpy>=2.0")


def test_a_commit_has_a_link_by_any_remote_on_github_or_by_being_released(upstream):
    released, private = upstream.git("rev-parse", "HEAD"), upstream.commit("Work")
    history = CommitHistory(str(upstream.path))
    assert history.address(released) == f"https://github.com/pymc-devs/pytensor/commit/{released}"
    assert history.address(private) is None
    upstream.git("remote", "add", "mine", "git@github.com:someone/pytensor.git")
    assert "/someone/" in CommitHistory(str(upstream.path)).address(private)
