"""Real signatures through each command. A slowdown is hundredfold, and the threshold twofold."""

import json

import pytest

from pytensor_bench.store import records
from scripts.signature_trial.editing import Edit, append, begin

FILTERED, TRUSTED = "overhead.Exp.time_c(False)", "overhead.Exp.time_c(True)"
BOTH = ("-b", r"\.Exp\.time_c")
TWOFOLD = ("--threshold", "100%")
UNUSED = "pytensor/tensor/sort.py::SortOp.perform"
EDITS = [
    Edit("Docs", "", append("../README.rst", "A remark.")),
    # Only a call that does not trust its input runs it.
    Edit(
        "Slow", "", begin("tensor/type.py", "TensorType.filter", "__import__('time').sleep(0.003)")
    ),
    Edit("Unused", "", begin("tensor/sort.py", "SortOp.perform", "sum(range(9))")),
    Edit("More docs", "", append("../README.rst", "Another.")),
]


@pytest.fixture(scope="module")
def repo(edited_release):
    return edited_release("3.1.1", EDITS)


@pytest.fixture
def shell(new_shell, repo):
    return new_shell(str(repo.path))


def stored(shell):
    return {each.commit: each for each in records.read_all(shell.folder / "results/commits")}


def test_affected_says_what_differs_and_what_no_series_runs(shell):
    done = shell.report("affected", "main~4", "main", *BOTH, "--diff")
    rows = done.rows
    assert done.returncode == 0 and done.data["format"] == 1
    assert [(rows[n]["identical"], rows[n]["differs"]) for n in (FILTERED, TRUSTED)] == [
        (False, ["runtime"]),
        (True, []),
    ]
    assert "+    __import__('time').sleep(0.003)" in done.stdout
    assert done.data["not_executed"] == [UNUSED] and UNUSED in done.stdout


def test_compare_times_only_what_differs(shell):
    done = shell.report("compare", "main~4", "main", "--affected", *BOTH, *TWOFOLD)
    rows = done.rows
    assert (done.returncode, rows[FILTERED]["verdict"]) == (1, "slower")
    assert [rows[TRUSTED][key] for key in ("verdict", "ratio", "samples")] == [
        "identical",
        None,
        [],
    ]
    assert "Identical: 1 series" in done.stdout and TRUSTED not in done.stdout
    assert UNUSED in done.stdout


@pytest.mark.slow
def test_with_no_selection_the_whole_suite_is_considered(shell):
    done = shell.report("compare", "main~1", "main")
    assert done.returncode == 0 and len(done.data["results"]) > 600
    assert {row["verdict"] for row in done.data["results"]} == {"identical", "skipped"}
    assert len(done.stdout.splitlines()) < 12


@pytest.mark.slow
def test_a_workload_file_has_a_signature(shell):
    (shell.folder / "mine.py").write_text(
        "import numpy as np, pytensor.tensor as pt\n"
        "def build():\n    return [x := pt.vector('x')], pt.sort(x), [np.arange(9.0)]\n"
    )
    rows = shell.report("affected", "main~2", "main", "--workload", "mine.py", "-b", "_c$|jax").rows
    assert rows["user.mine.time_c"]["details"] == {"runtime": [UNUSED]}
    assert rows["user.mine.time_jax"]["identical"]


@pytest.mark.slow
def test_run_gives_every_commit_a_value_and_puts_the_step_on_its_own(shell, repo):
    done = shell.report("run", "main~4", "main~4..main", "--affected", *BOTH, *TWOFOLD)
    [change] = done.data["changes"]
    assert (done.returncode, change["benchmark"]) == (1, FILTERED)
    assert [change["base"], change["head"]] == repo.commits[1:3]
    results = [stored(shell)[commit] for commit in repo.commits]
    assert all(each.readings[name].value for each in results for name in (FILTERED, TRUSTED))
    timed = [sorted(each.readings.keys() - each.notes.copied) for each in results]
    assert timed == [[FILTERED, TRUSTED], [], [FILTERED], [], []]
    assert [name for each in results for own in each.notes.pairs.values() for name in own] == [
        FILTERED
    ]
    assert "2 identical series as a check" in done.stderr
    listed = json.loads((shell.folder / "html/commits/regressions.json").read_bytes())
    assert [entry[0] for entry in listed["regressions"]] == [FILTERED]


@pytest.mark.slow
def test_watch_fills_in_the_commits_between_two_nights(shell, repo):
    assert shell.bench("watch", "main~4", "--affected", *BOTH, *TWOFOLD).returncode == 0
    done = shell.report("watch", "main", "--affected", *BOTH, *TWOFOLD)
    assert (done.returncode, done.data["opened"]) == (1, [repo.commits[2]])
    results = [stored(shell)[commit] for commit in repo.commits]
    assert [len(each.readings.keys() - each.notes.copied) for each in results] == [2, 0, 0, 0, 1]
    assert all(len(each.readings) == 2 for each in results)


@pytest.mark.slow
def test_stock_asv_draws_a_flat_line_through_identical_code(shell):
    assert shell.asv("run", *BOTH, "main~4..main~1").returncode == 0
    assert shell.asv("publish").returncode == 0
    [graph] = (shell.folder / "html/commits/graphs").glob("arch*/**/overhead.Exp.time_c.json")
    filtered, trusted = zip(*(values for _, values in json.loads(graph.read_bytes())), strict=True)
    assert len(trusted) == 3 and len(set(trusted)) == 1
    assert filtered[0] != filtered[1] == filtered[2]
    assert not any(each.notes.pairs for each in stored(shell).values())


@pytest.mark.slow
def test_bisect_times_no_identical_code_and_explains_by_the_signature(shell, repo):
    report = shell.folder / "bug.md"
    done = shell.report("bisect", "main~4..main", *BOTH, *TWOFOLD, "--markdown", report)
    assert [each["after"] for each in done.data["changes"]] == [repo.commits[2]]
    assert "steps left" not in done.stderr and "identical code" in done.stderr
    assert done.data["ends"][1]["verdict"] == "identical"
    assert "--- runtime: pytensor/tensor/type.py::TensorType.filter" in report.read_text()
