"""A real history whose one slowdown is hundredfold. tests/searching has the search itself."""

import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from scripts.upstream import EXECUTOR, SLOWDOWN, Upstream

pytestmark = pytest.mark.slow

ONE = ("-b", r"\.Exp\.time_c\(True", "--threshold", "100%")
SUBJECT = "Dawdle <b>@everyone</b> `rm -rf` #1"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "pytensor")
    good = repo.release("3.1.1")
    repo.git("remote", "add", "origin", "git@github.com:someone/pytensor.git")
    slow = repo.append(EXECUTOR, SLOWDOWN, SUBJECT)
    repo.append("pytensor/scan/scan_perform.pyx", "def broken(:", "Break the build")
    repo.git("revert", "--no-edit", "HEAD")
    still_slow = repo.git("rev-parse", "HEAD")
    hidden = repo.append("pytensor/scan/scan_perform.pyx", "def broken(:", "Break it again")
    repo.git("revert", "--no-commit", "HEAD")
    wrong = repo.append("pytensor/tensor/__init__.py", "exp = expm1", "Mend it, and break exp")
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def shell(new_shell, history):
    return new_shell(str(history.repo.path))


def test_an_interrupted_search_goes_on_and_names_the_commit_right_after_good(
    shell, history, new_page
):
    arguments = "bisect", f"{history.good}..{history.still_slow}", *ONE, "--repo", history.repo.path
    command = [sys.executable, "-m", "pytensor_bench", *arguments]
    with subprocess.Popen(command, cwd=shell.folder, stderr=subprocess.PIPE, text=True) as first:
        next(line for line in first.stderr if line.startswith("Searching"))
        first.send_signal(signal.SIGTERM)
        first.communicate()
    assert first.returncode == 130

    done = shell.report(*arguments, "--markdown", "bug.md", "--html", "why.html")
    [change] = done.data["changes"]
    assert (done.returncode, "Going on from" in done.stderr) == (0, True)
    assert (change["verdict"], change["commits"], change["subjects"]) == (
        "slower",
        [history.slow],
        [SUBJECT],
    )
    assert "dawdle" in change["leads"][0]
    assert f"https://github.com/someone/pytensor/commit/{history.slow}" in done.stdout
    markdown = (shell.folder / "bug.md").read_text()
    assert "by test" in markdown and "@everyone" not in markdown and "<b>" not in markdown
    assert str(history.repo.path.parent) not in markdown
    assert "numpy 2.3.5" in markdown and "Machine: " in markdown
    assert "pytensor.function(" in markdown and markdown.count("microseconds a call") == 3
    page = new_page((shell.folder / "why.html").as_uri())
    page.goto((shell.folder / "why.html").as_uri())
    expect(page.locator(".frame", has_text="dawdle")).to_have_count(1)


def test_a_commit_that_does_not_build_is_listed_beside_the_first_broken_one(shell, history):
    done = shell.report("bisect", f"{history.still_slow}..main", *ONE, "--no-explain")
    [change] = done.data["changes"]
    assert (change["verdict"], change["commits"]) == ("broken", [history.hidden, history.wrong])


def test_a_branch_is_not_blamed_for_lacking_what_main_has_gained_since(shell, history):
    repo = history.repo
    feature = repo.git(
        "commit-tree", "-p", history.slow, "-m", "Feature", f"{history.slow}^{{tree}}"
    )
    faster = repo.git("commit-tree", "-p", history.slow, "-m", "Faster", f"{history.good}^{{tree}}")
    done = shell.report("bisect", f"{faster}..{feature}", *ONE)
    assert (done.returncode, done.data["changes"]) == (1, [])
    assert f"starts from {history.slow[:8]}" in done.stderr


def test_a_branch_that_has_merged_main_is_blamed_only_for_its_own_change(shell, history):
    def commit(like, *parents):
        options = [word for parent in parents for word in ("-p", parent)]
        return history.repo.git("commit-tree", *options, "-m", "Work", f"{like}^{{tree}}")

    innocent = commit(history.slow, commit(history.good, history.good), history.slow)
    done = shell.report("bisect", f"{history.slow}..{innocent}", *ONE)
    assert (done.returncode, done.data["changes"]) == (1, [])

    guilty, main = commit(history.slow, history.good), commit(history.good, history.good)
    merge = commit(history.slow, guilty, main)
    done = shell.report("bisect", f"{main}..{merge}", *ONE, "--no-explain")
    assert [change["commits"] for change in done.data["changes"]] == [[guilty, merge]]


def test_ends_that_the_budget_leaves_unsettled_are_a_job_not_done(shell, history):
    done = shell.report("bisect", f"{history.good}..{history.slow}", *ONE, "--budget", "0.1")
    assert (done.returncode, "The time is up" in done.stderr) == (2, True)


def test_a_flat_range_names_nobody(shell, history):
    done = shell.report("bisect", f"{history.slow}..{history.still_slow}", *ONE)
    assert (done.returncode, done.data["changes"]) == (1, [])


def test_explain_says_so_when_it_finds_nothing(shell, history):
    done = shell.report("explain", history.good, history.good, *ONE)
    assert done.data["base"]["source"] and not done.data["base"]["gaps"]
    assert (done.returncode, done.data["leads"], "Nothing was found" in done.stdout) == (
        0,
        [],
        True,
    )


def test_explain_shows_what_differs_inside_a_loop_free_of_ids(shell):
    done = shell.report(
        "explain", "3.1.1", "3.1.2", "-b", r"Fibonacci\.time_c\(10\)", "--budget", "1"
    )
    base, head = (done.data[side] for side in ("base", "head"))
    assert set(base["graph"]) ^ set(head["graph"]) == {"    run by CVM", "    run by Loop"}
    assert done.data["leads"][0].startswith("CVM became Loop")
    assert base["rewrites"] and "Scan" in head["op_shares"]
    assert head["profile"]["Loop.__call__"]["calls"] == pytest.approx(10)
