"""A cache entry is verified or made again, and the machine's failures are no verdict."""

import os
import shutil
import subprocess
import sys

import pytest
from packaging.version import Version

from pytensor_bench.cli import main, parsers
from pytensor_bench.revisions import archives, git, index
from pytensor_bench.revisions.history import CommitHistory
from pytensor_bench.system import cache
from scripts.upstream import EXECUTOR, Upstream

EXP = "-b", r"\.Exp\.time_c\(True"
# One command: it gets an entry, and then adds to it as a compiler would.
COMMAND = """
from pytensor_bench.system import cache
build = lambda new: print("built") or (new / "made").write_text("whole")
folder = cache.entry("kind", "key", build)
if not (folder / "added").exists():
    print("added")
    (folder / "added").write_text("whole")
"""
HARMS = {
    "emptied": lambda path: path.write_text(""),
    "cut": lambda path: path.write_text("who"),
    "changed": lambda path: path.write_text("whale"),
    "deleted": lambda path: path.unlink(),
}


@pytest.fixture
def command(tmp_path):
    def run():
        variables = os.environ | {"PYTENSOR_BENCH_CACHE": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", COMMAND], env=variables).split()

    assert run() == [b"built", b"added"]
    return run


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(("name", "again"), [("made", [b"built", b"added"]), ("added", [b"added"])])
def test_a_damaged_file_is_made_again(command, tmp_path, harm, name, again):
    HARMS[harm](tmp_path / "kind/key" / name)
    assert (command(), command()) == (again, [])


def test_a_copied_cache_and_one_without_lists_keep_their_entries(command, tmp_path):
    for path in tmp_path.glob("kind/key/*"):
        os.utime(path, (1, 1))
    assert command() == []
    for name in (".made", ".added"):
        (tmp_path / "kind/key" / name).unlink()
    assert command() == []


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_source_archive_that_is_cut_is_fetched_again(tmp_path, monkeypatch, is_listed):
    whole = index.source_archive("pytensor", Version("3.1.2"))
    folder = shutil.copytree(whole.parent, tmp_path / "archives" / whole.parent.name)
    os.truncate(folder / whole.name, 10_000)
    if not is_listed:
        (folder / ".made").unlink()
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    assert archives.of_release(Version("3.1.2"), "pyproject.toml".__eq__)


def test_with_its_install_its_modules_and_its_releases_emptied_a_revision_still_runs(
    shell, on_release, tmp_path
):
    on_release("3.1.2")
    for kind in ("stacks", "archives", "extensions"):
        (tmp_path / kind).symlink_to(cache.root() / kind)

    def check():
        return shell.bench("backends", "3.1.2", *EXP, PYTENSOR_BENCH_CACHE=str(tmp_path)).returncode

    assert check() == 0
    [extension] = tmp_path.glob("installs/*/site/pytensor/scan/scan_perform*.so")
    modules = list(tmp_path.glob("objects/*/*"))
    for path in (extension, *modules, *filter(os.path.isfile, tmp_path.glob("mirrors/*/**/*"))):
        os.truncate(path, 0)
    assert check() == 0
    assert modules and all(path.stat().st_size for path in (extension, *modules))
    compiled = list(tmp_path.glob("installs/*/compiled/**/*.so"))
    for path in compiled:
        os.truncate(path, 100)
    assert compiled and check() == 0


def test_a_clone_with_a_damaged_object_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path / "cache"))
    repo = Upstream(tmp_path / "remote")
    repo.commit("First")
    CommitHistory(repo.path.as_uri())
    (repo.path / "new.txt").write_text("whole")
    repo.commit("Second")
    history = CommitHistory(repo.path.as_uri())
    history.update()
    [blob] = git.lines(history.repo, "rev-parse", "main:new.txt")
    (fetched := history.repo / "objects" / blob[:2] / blob[2:]).unlink()
    fetched.touch()
    assert git.lines(CommitHistory(repo.path.as_uri()).repo, "show", "main:new.txt") == ["whole"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "pytensor")
    repo.release("3.1.1")
    return repo


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("pytensor/scan/scan_perform.pyx", "# Built by no compiler that works."),
        (EXECUTOR, "raise RuntimeError('g++ has failed')"),
    ],
    ids=["building", "running"],
)
def test_a_compiler_that_has_stopped_working_is_no_verdict(shell, tree, tmp_path, file, edit):
    """It still gives its version, so the base's modules are all found in the cache."""
    base, head = "rel-3.1.1", tree.append(file, edit, "Innocent")
    tree.git("reset", "--hard", base)
    assert shell.call("check", base, "--repo", tree.path, *EXP).returncode == 0
    for name in ("g++", "gcc"):
        real = shutil.which(name)
        (tmp_path / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec {real} "$1"\n')
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    done = shell.bench("compare", base, head, "--repo", tree.path, *EXP, PATH=path)
    assert (done.returncode, "g++ can't build a module" in done.stderr) == (2, True)


def test_a_process_that_the_system_kills_is_no_verdict(shell, tree):
    killed = "Function.__call__ = lambda *_: __import__('signal').raise_signal(9)"
    head = tree.append(EXECUTOR, killed, "Innocent")
    tree.git("reset", "--hard", "rel-3.1.1")
    done = shell.report("compare", "rel-3.1.1", head, "--repo", tree.path, *EXP)
    assert (done.returncode, done.data["results"][0]["statuses"]) == (2, ["ok", "unmeasured"])


def test_a_bug_of_ours_is_exit_2_with_a_log_and_no_traceback(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(parsers, "manage_cache", lambda *_: {}["a key"])
    assert main.main(["cache"]) == 2
    [line], [log] = capsys.readouterr().err.splitlines(), tmp_path.glob("logs/*")
    assert line.startswith("error: pytensor-bench itself has failed (KeyError") and str(log) in line
    assert "Traceback" in log.read_text()
