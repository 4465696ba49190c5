"""What exit code 0 promises, on real edits. tests/plans/test_green.py has the simulated cases."""

import shutil

import pytest

from pytensor_bench.system import bundle
from scripts.signature_trial.editing import Edit, append, begin, swap

SUM = "ops.Reductions.time_c('sum_transposed')"
FILTERED, TRUSTED = "overhead.Exp.time_c(False)", "overhead.Exp.time_c(True)"
PANEL, LEFT_OUT = "lifecycle.BuildGraph.track_seconds('radon')", "lifecycle.Import.track_seconds"
# The whole suite would take minutes. As in the real one, `core` lacks the series that change.
SUITES = r"""
full = ['Reductions.time_c..sum_transposed', 'overhead.Exp.time_c', '^pytest', 'Import',
        'BuildGraph.*radon']
core = ['overhead.Exp.time_c.True']
panel = ['BuildGraph.*radon']
"""
TEST = "../tests/benchmarks/test_new.py"
ABORT = "__import__('os').abort()"
TWOFOLD = ("--threshold", "100%")


def in_filter(line):
    """It runs for Exp's input alone, in a call that does not trust it."""
    condition = "getattr(data, 'size', 0) == 1000"
    return begin("tensor/type.py", "TensorType.filter", f"if {condition}: {line}")


@pytest.fixture(scope="module")
def repo(edited_release):
    return edited_release("3.1.1", [])


@pytest.fixture
def shell(new_shell, repo):
    shell = new_shell(str(repo.path))
    own = shutil.copytree(bundle.BENCHMARKS, shell.folder / "benchmarks")
    (own / "suites.toml").write_text(SUITES)
    return shell


@pytest.fixture
def after(shell, repo):
    def report(change, command="compare", *options):
        commits = Edit("An edit", "", change).commits(repo, repo.commits[0])
        return shell.report(command, *commits, *TWOFOLD, *options)

    return report


def test_a_wrong_sum_in_one_layout_is_broken(after):
    axis = "is_reduction_axis_{i} = reduction_axes["
    done = after(swap("tensor/elemwise_cgen.py", axis + "loops_it->second]", axis + "{i}]"))
    assert (done.returncode, done.rows[SUM]["verdict"]) == (1, "broken")
    assert "wrong answer" in done.rows[SUM]["reason"]


def test_with_no_selection_a_slowdown_outside_core_is_seen_and_the_panel_is_paired(after):
    done = after(in_filter("__import__('time').sleep(0.003)"))
    verdicts = [done.rows[name]["verdict"] for name in (FILTERED, TRUSTED, PANEL)]
    assert (done.returncode, verdicts) == (1, ["slower", "identical", "unchanged"])
    assert done.data["left_out"] == [LEFT_OUT]
    assert "Nothing else is slower by more than 100%" in done.stdout.splitlines()[0]


def test_implied_tests_that_crash_their_collection_are_not_green(after):
    done = after(append(TEST, ABORT))
    assert done.returncode == 2 and done.rows[TRUSTED]["verdict"] == "identical"
    assert done.data["open"] == [{"benchmark": "tests/benchmarks", "why": "unmeasured"}]


def test_an_added_test_that_crashes_is_broken(after):
    done = after(append(TEST, f"def test_it(benchmark):\n    benchmark(lambda: {ABORT})"))
    row = done.rows["pytest.test_new.test_it.track_time"]
    assert (done.returncode, row["verdict"]) == (1, "broken")


def test_explain_is_not_green_on_a_broken_head(after):
    done = after(in_filter("assert False"), "explain", "-b", r"\.Exp\.time_c\(False")
    assert (done.returncode, done.data["verdict"]) == (1, "broken")


def test_pairs_are_made_once_unless_fresh_ones_are_asked_for(shell):
    def pairs(*options):
        done = shell.report("compare", "main", "main", "--suite", "core", *TWOFOLD, *options)
        return done.rows[TRUSTED]["log_ratios"]

    first = pairs()
    assert first and pairs() == first != pairs("--fresh")


@pytest.mark.slow
def test_a_test_whose_call_starts_to_compile_is_judged(shell, repo):
    test = """
    import numpy as np, pytensor, pytensor.tensor as pt
    def test_it(benchmark):
        benchmark(pytensor.function([x := pt.vector()], 2 * x, mode="CVM"), np.ones(1000))
    """
    compiling = "pytensor.function([], pytensor.tensor.as_tensor(1) + 1, mode='FAST_COMPILE')"
    edit = Edit("Compile", "", in_filter(compiling), (append(TEST, test),))
    done = shell.report("compare", *edit.commits(repo, repo.commits[0]), *TWOFOLD)
    assert done.rows["pytest.test_new.test_it.track_time"]["verdict"] == "slower"


def test_a_budget_that_ends_among_the_signatures_lists_every_series_as_open(after):
    done = after(append("tensor/math.py", "UNSEEN = 1"), "compare", "--budget", "0.01")
    assert (done.returncode, done.data["bound"]) == (2, None)
    assert {each["benchmark"] for each in done.data["open"]} == set(done.rows) >= {SUM, PANEL}


@pytest.mark.slow
def test_warming_compiles_the_tests_that_time_a_call(shell, repo):
    tests = """
    import pytensor, pytensor.tensor as pt
    def test_call(benchmark):
        benchmark(pytensor.function([x := pt.scalar()], 3 * x), 1.0)
    def test_compile(benchmark):
        benchmark(pytensor.function, [x := pt.scalar()], 3 * x, mode="FAST_COMPILE")
    """
    commits = Edit("Tests", "", append(TEST, tests)).commits(repo, repo.commits[0])
    without, with_tests = (shell.bench("warm", each).stdout for each in commits)
    assert "compiled code of 3," in without and "compiled code of 4," in with_tests
