"""Nothing deletes or replaces a file that we did not make."""

import os

import pytest

from pytensor_bench.revisions import git, releases
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.system import cache, housekeeping, storage
from pytensor_bench.system.errors import BenchError
from scripts.upstream import Upstream
from tests.site.made_up import configure


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my {name}")
        os.utime(folder / name, (1, 1))


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def shell(shell, made):
    made.describe(["a.B.time_c"])
    made.store(0, {"a.B.time_c": lambda _: 1})
    shell.folder = made.folder
    return shell


@pytest.mark.parametrize("option", ["--clear", "--shrink"])
def test_a_cache_in_a_folder_of_the_users_loses_only_its_own(shell, own_cache, monkeypatch, option):
    for kind in [*housekeeping.FOLDERS, *housekeeping.FILES]:
        write(own_cache / kind, "a.log", "a.json", "b.lock", *(f"{n}/c.py" for n in "bcdefg"))
    theirs = snapshot(own_cache)
    monkeypatch.setitem(housekeeping.FILES, "logs", ("", 0))
    entry, log = cache.entry("tests", "ours", lambda _: None), cache.write_log("ours", "text")
    os.utime(entry / ".complete", (1, 1))
    housekeeping.trim()
    assert shell.call("cache", option).returncode == 0
    assert snapshot(own_cache).items() >= theirs.items()
    assert not entry.exists() and not log.exists()


def test_a_folder_in_the_place_of_an_entry_is_left_alone_however_often_it_is_met(own_cache):
    write(own_cache, "archives/pytensor-3.1.2/notes.txt")
    theirs = snapshot(own_cache)
    for _ in range(2):
        with pytest.raises(BenchError, match="is in the way"):
            cache.entry("archives", "pytensor-3.1.2", lambda _: None)
    assert snapshot(own_cache) == theirs


@pytest.mark.parametrize("html_dir", ["docs", ".", "results"])
def test_a_folder_that_is_no_site_is_not_published_into(shell, made, html_dir):
    write(made.folder, "docs/index.html")
    configure(made, html_dir=html_dir)
    theirs = snapshot(made.folder)
    for done in (shell.call("publish"), shell.asv("publish")):
        assert (done.returncode, '"html_dir"' in done.output) == (2, True)
    assert snapshot(made.folder).items() >= theirs.items()


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "of format 2"])
def test_a_site_keeps_what_the_user_has_added_and_loses_its_own_stale_pages(shell, made, is_listed):
    site, second = made.folder / "html/commits", made.store(1, {"a.B.time_c": lambda _: 1})
    write(site.parent, "published.js")
    assert shell.call("publish").returncode == 0
    stale = list(site.rglob(f"{made.commits[1][:8]}*"))
    if not is_listed:
        (site / ".pytensor-bench.json").unlink()
        write(site, "explanations/why.html")
        stale.append(site / "explanations/why.html")
    added = ["CNAME", ".git/HEAD", "graphs/notes.txt", "about.html"]
    write(site, *added)
    (site / ".git/refs").mkdir()
    (site / "link").symlink_to("nowhere")
    second.unlink()
    assert shell.call("publish").returncode == shell.call("publish").returncode == 0
    assert [(site / name).read_text() for name in added] == [f"my {name}" for name in added]
    assert (site / ".git/refs").is_dir() and (site / "link").is_symlink()
    assert stale and not any(path.exists() for path in stale)
    assert (site.parent / "published.js").read_text() == "my published.js"


def test_a_users_file_where_the_site_needs_one_stops_the_publish(shell, made):
    assert shell.call("publish").returncode == 0
    write(made.folder, "html/commits/explanations/why.html")
    ResultStore(made.results).save_page("why.html", "ours")
    theirs = snapshot(made.folder / "html")
    done = shell.call("publish")
    assert (done.returncode, "did not make it" in done.stderr) == (2, True)
    assert snapshot(made.folder / "html") == theirs


def test_only_our_own_drafts_are_cleared_from_the_results(made):
    theirs = ["commits/.notes.tmp", "commits-backup/m/.a.json.12.tmp"]
    write(made.results.parent, *theirs, "commits/m/.a.json.12.tmp")
    with storage.sole_writer(made.results):
        left = snapshot(made.results.parent)
    assert sorted(left) == sorted(made.results.parent / name for name in theirs)


def test_a_file_in_the_place_of_the_list_of_benchmarks_is_kept(made):
    write(made.results, "benchmarks.json")
    made.describe(["a.B.time_c"])
    assert (made.results / "benchmarks.json.1.damaged").read_text() == "my benchmarks.json"


def test_releases_are_never_written_into_a_users_repository(tmp_path):
    repo = Upstream(tmp_path / "mine")
    tip = repo.commit("My work")
    with pytest.raises(BenchError, match="did not make"):
        releases.extend(repo.path)
    assert git.find_commit(repo.path, "main") == tip and not git.tags(repo.path)
