"""Real pairs. A timed change is hundredfold and its threshold twofold, so noise decides nothing."""

import ast
import json
import re
import shlex
import shutil

import pytest

from scripts.upstream import EXECUTOR, SLOWDOWN, Upstream
from tests import tools

EXP, KEYWORDS, UPDATE = (
    "overhead.Exp.time_c(True)",
    "overhead.Keywords.time_c",
    "overhead.SharedUpdate.time_c",
)
ONE = ("-b", r"\.Exp\.time_c\(True", "--threshold", "100%")
THREE = (*ONE, "-b", r"(Keywords|SharedUpdate)\.time_c")
# Exp has one input, SharedUpdate two and Keywords three.
FAULTS = """
_call = Function.__call__
def _faulty(self, *args, **kwargs):
    inputs = len(self.maker.fgraph.inputs)
    if inputs == 3:
        {keywords}
    if inputs == 2:
        {update}
    return _call(self, *args, **kwargs)
Function.__call__ = _faulty
"""


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "py tensor, é")
    repo.release("3.1.1")
    return repo


@pytest.fixture
def edit(repo):
    def append(text, file=EXECUTOR):
        (repo.path / file).write_text((repo.path / file).read_text() + text)
        return repo.path

    yield append
    repo.git("restore", ".")


def verdicts(done):
    return {row["benchmark"]: row["verdict"] for row in done.data["results"]}


def test_in_a_work_tree_uncommitted_work_is_compared_and_nothing_is_written_there(
    shell, repo, edit
):
    reports, shell.folder = shell.folder, edit(SLOWDOWN)
    files = "--json", reports / "r.json", "--markdown", reports / "r.md"
    done = shell.bench("compare", "main", ".", *ONE, *files)
    assert repo.git("status", "--short", "--ignored") == f"M {EXECUTOR}"
    [row] = json.loads((reports / "r.json").read_bytes())["results"]
    assert (done.returncode, row["verdict"]) == (1, "slower")
    assert 1 < row["interval"][0] < row["ratio"] < row["interval"][1]
    assert len(row["samples"]) == len(row["log_ratios"]) >= 3
    assert row["command"] in (reports / "r.md").read_text()
    listing = shell.call("list", ".", *shlex.split(row["command"])[-2:])
    assert listing.stdout.split() == [EXP]


def test_a_crash_and_a_hang_are_broken_and_cost_only_their_own_rows(shell, repo, edit):
    faults = FAULTS.format(keywords="__import__('os').abort()", update="while True: pass")
    # Nothing is then left to compile within the timeout.
    shell.call("check", "main", "--repo", repo.path, *THREE[:2], *THREE[4:])
    shell.call("check", edit(faults), *ONE[:2])
    done = shell.report("compare", "main", repo.path, *THREE, "--timeout", "6")
    reasons = {row["benchmark"]: row["reason"] for row in done.data["results"]}
    assert (done.returncode, verdicts(done)) == (
        1,
        {KEYWORDS: "broken", UPDATE: "broken", EXP: "unchanged"},
    )
    assert ("crashed" in reasons[KEYWORDS], "timed out" in reasons[UPDATE]) == (True, True)


def test_a_wrong_answer_and_greed_for_memory_that_are_mended_are_fixed(shell, repo, edit):
    greed = "hoard = b'x' * (3 << 29); __import__('time').sleep(60)"
    tree = edit(FAULTS.format(keywords="return _call(self, **kwargs) + 1", update=greed))
    done = shell.report("compare", tree, "main", *THREE[4:], PYTENSOR_BENCH_MEMORY_GB="1")
    reasons = " ".join(row["reason"] for row in done.data["results"])
    assert (done.returncode, verdicts(done)) == (0, {KEYWORDS: "fixed", UPDATE: "fixed"})
    assert "wrong answer" in reasons and "more than 1.0 GB" in reasons


def test_a_head_that_does_not_build_is_broken(shell, edit):
    done = shell.report("compare", "main", edit("def (:", "pytensor/scan/scan_perform.pyx"), *ONE)
    assert (done.returncode, verdicts(done)) == (1, {EXP: "broken"})


def test_what_the_budget_cuts_off_is_a_job_not_done_and_two_stacks_are_announced(shell):
    done = shell.report("compare", "2.26.4", "3.1.1", *ONE, "--budget", "1")
    assert (done.returncode, verdicts(done), done.data["same_stack"]) == (
        2,
        {EXP: "inconclusive"},
        False,
    )
    assert "code and dependencies changed together" in done.stdout
    assert "This comparison is incomplete" in done.stdout


@pytest.mark.slow
def test_a_backend_that_fails_on_both_sides_is_failing_and_not_a_declared_skip(shell, edit):
    tree = edit("raise ImportError('no')", "pytensor/link/jax/dispatch/__init__.py")
    selection = "-b", r"\.Exp\.time_jax\(True", "-b", r"Fibonacci\.time_torch\(10\)"
    done = shell.report("compare", tree, tree, *ONE, *selection)
    assert "1 failing, 1 skipped, 1 unchanged" in done.stdout.splitlines()[0]
    assert verdicts(done)["overhead.Exp.time_jax(True)"] == "failing"


@pytest.mark.slow
def test_explain_shows_an_edit_to_a_numba_ops_implementation(shell, edit):
    file = "pytensor/link/numba/dispatch/extra_ops.py"
    tree = edit("", file)
    source = (tree / file).read_text()
    assert "return np.cumsum(x)" in source
    (tree / file).write_text(source.replace("return np.cumsum(x)", "return np.cumsum(x.copy())"))
    selection = "-b", r"CumulativeSum\.time_numba\(500", "--budget", "1"
    done = shell.report("explain", "main", tree, *selection)
    assert f"numba_funcify_CumOp ({file})" in done.data["leads"][0]
    assert re.search(r"^ +\+ +return np.cumsum\(x.copy\(\)\)", done.stdout, re.M)
    assert "The generated code" not in done.stdout


@pytest.mark.slow
def test_another_version_of_a_package_runs_on_one_side_and_leaves_the_lock_alone(shell):
    selection = "-b", r"\.Exp\.time_direct_numpy\(True", *ONE[2:]
    done = shell.report("compare", "3.1.1", "3.1.1", *selection, "--head-with", "numpy==2.3.4")
    assert [done.data[side]["versions"]["numpy"] for side in ("base", "head")] == ["2.3.5", "2.3.4"]


def test_no_commit_is_blamed_for_a_dispatch_series(shell):
    done = shell.report("compare", "3.1.1", "3.1.2", "-b", "ArrayOverride")
    assert (done.returncode, set(verdicts(done).values())) == (2, {"skipped"})


def test_without_valgrind_counts_are_refused_or_skipped_with_that_reason(shell, tmp_path):
    for program in ("git", "g++"):
        (tmp_path / program).symlink_to(shutil.which(program))
    same = "compare", "3.1.1", "3.1.1"
    done = shell.call(*same, "--metric", "instructions", PATH=str(tmp_path))
    assert done.returncode == 2 and "needs valgrind" in done.stderr
    done = shell.report(*same, "-b", "Keywords.track_instructions_c", PATH=str(tmp_path))
    assert (done.returncode, done.data["results"][0]["reason"]) == (2, "valgrind is not installed")


def test_a_shallow_clone_is_named_as_the_cause_and_a_detached_worktree_is_no_trouble(
    shell, repo, tmp_path
):
    repo.git("worktree", "add", "--detach", str(tmp_path / "tree"))
    assert shell.call("list", tmp_path / "tree", *ONE[:2]).stdout.split() == [EXP]
    repo.git("-C", str(tmp_path / "tree"), "switch", "--create", "later")
    repo.git("-C", str(tmp_path / "tree"), "commit", "--allow-empty", "--message", "Later")
    repo.git("clone", "--depth=1", "--branch=later", repo.path.as_uri(), str(tmp_path / "shallow"))
    for base in ("HEAD", "HEAD~1"):
        done = shell.call("compare", base, "HEAD", "--repo", tmp_path / "shallow")
        assert (done.returncode, "--unshallow" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_slowdown_of_a_few_percent_is_called_at_the_default_threshold(shell, edit):
    """In instructions, which the machine's load does not move."""
    tools.require("valgrind")
    tree = edit("")
    source = (tree / EXECUTOR).read_text()
    call = next(n for n in ast.walk(ast.parse(source)) if getattr(n, "name", "") == "__call__")
    lines = source.split("\n")
    lines.insert(call.body[1].lineno - 1, "        for _ in (0,) * 8: pass")
    (tree / EXECUTOR).write_text("\n".join(lines))
    done = shell.report("compare", "main", tree, *ONE[:2], "--metric", "instructions")
    [row] = done.data["results"]
    assert (done.returncode, row["verdict"], row["threshold"]) == (1, "slower", 0.005)
    assert 1.005 < row["ratio"] < 1.08
