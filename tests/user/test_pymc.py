"""Real PyMC, on real releases."""

import re
from dataclasses import replace

import pytest

from pytensor_bench.measure import pymc_sides
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.measure.question import Observation, Taken
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.plans.compare import Row
from pytensor_bench.reports.comparison import data_of
from pytensor_bench.system import bundle
from tests.tools import one_pair

pytestmark = pytest.mark.slow

MODEL = """\
import numpy as np, pymc as pm

def build_model():
    with pm.Model() as model:
        mean = pm.Normal("mean", shape=3)
        pm.Normal("seen", mean, pm.HalfNormal("spread"), observed=np.random.default_rng().random(3))
    return model
"""
DISCRETE = """\
import pymc as pm

def build_model():
    with pm.Model() as model:
        pm.Poisson("seen", pm.Poisson("count", 3) + 1, observed=[2, 5])
    return model, {"count": 4}
"""
QUICK = ("--workload", "model.py", "-b", r"model\.time_jax", "--threshold", "1000%")


def placed(on_release, tmp_path, *releases, source=MODEL):
    (tmp_path / "model.py").write_text(source)
    sides = [on_release(each, workload_files=[tmp_path / "model.py"]) for each in releases]
    [series] = Selection(patterns=[r"model\.time_jax"]).of(sides[1])
    return series, sides


def test_a_model_has_a_call_and_a_leapfrog_step_and_a_discrete_one_only_the_call(shell):
    [example] = re.findall(
        r"```python\n(.*?)```", (bundle.ROOT / "docs/regressions.md").read_text(), re.S
    )
    (shell.folder / "model.py").write_text(example)
    (shell.folder / "discrete.py").write_text(DISCRETE)
    files = "--workload", "model.py", "--workload", "discrete.py"
    done = shell.report("check", "3.1.2", *files, "--backend", "numba")
    assert {name: row["status"] for name, row in done.rows.items()} == {
        "user.model.time_numba": "ok",
        "user.model.leapfrog.time_numba": "ok",
        "user.discrete.time_numba": "ok",
        "user.discrete.leapfrog.time_numba": "skipped",
    }
    assert done.data["versions"]["pymc"] == "6.1.0"


def test_the_suites_models_are_sampled_and_compiled(on_release):
    target = on_release("3.1.2")
    patterns = [r"^pymc_models\.\w+\.leapfrog\.time_jax", r"Mixture\.\w+\.track_jax"]
    outcomes = check(target, Selection(patterns=patterns).of(target)).outcomes
    assert [each.status for each in outcomes.values()] == ["ok"] * 8


def test_two_revisions_share_a_pymc_that_runs_on_both(shell):
    (shell.folder / "model.py").write_text(MODEL)
    done = shell.report("compare", "3.0.7", "3.1.2", *QUICK)
    assert {done.data[side]["versions"]["pymc"] for side in ("base", "head")} == {"6.0.1"}
    assert done.returncode == 0 and "Both sides ran PyMC 6.0.1" in done.stdout


def test_across_a_change_of_pymc_the_report_says_so(shell):
    (shell.folder / "model.py").write_text(MODEL)
    done = shell.report("compare", "2.38.3", "3.1.2", *QUICK)
    text = " ".join(done.stdout.split())
    assert (
        "No one PyMC runs on both sides. The base ran PyMC 5.28.5 and the head PyMC 6.1.0" in text
    )


def test_a_model_that_fails_on_the_other_sides_pymc_gets_its_own(on_release, tmp_path):
    picky = MODEL + "import pytensor\nassert pm.__version__[2] == pytensor.__version__[2]\n"
    series, sides = placed(on_release, tmp_path, "3.0.7", "3.1.2", source=picky)
    assert not pymc_sides.differ(series, *pymc_sides.for_pair(series, *sides))
    answer = one_pair(series, *sides)
    assert answer.runs and answer.pairs.across_eras
    shared = replace(answer, observations=[Observation(*[Taken(versions={"pymc": "6.0.1"})] * 2)])
    data = data_of(*sides, [Row(each, each.judgement) for each in (answer, shared)], Coverage(), [])
    assert [data[side]["versions"]["pymc"] for side in ("base", "head")] == ["6.0.1", "6.1.0"]


def test_the_versions_are_known_of_a_cold_compile_and_of_a_model_that_fails(on_release, tmp_path):
    for name, source in ("cold", MODEL), ("failing", MODEL + "raise SystemExit\n"):
        (tmp_path / f"{name}.py").write_text(source)
    target = on_release("3.1.2", workload_files=[*tmp_path.glob("*.py")])
    seen = []
    for series in Selection(patterns=[r"user\.\w+\.compile\.track_jax"]).of(target):
        with WorkerPool(target) as pool:
            take_turns([participant := Participant(pool, series)])
        seen.append((participant.outcome.status, *map(pool.versions.get, ("pymc", "pytensor"))))
    assert sorted(seen) == [("broken", "6.1.0", None), ("ok", "6.1.0", "3.1.2")]


def test_a_search_blames_no_commit_where_pymc_had_to_change(shell):
    refusing = "if pm.__version__[0] == '6':\n    raise SystemExit('not on this PyMC')\n"
    (shell.folder / "model.py").write_text(MODEL + refusing)
    done = shell.report("bisect", "2.38.3..3.0.1", *QUICK, "--no-explain")
    [change] = done.data["changes"]
    assert (change["kind"], change["commits"], change["across_eras"]) == ("era", [], True)
    assert "no commit is blamed" in " ".join(done.stdout.split())


def test_the_user_can_name_each_sides_pymc_and_one_that_does_not_run_is_refused(shell):
    (shell.folder / "model.py").write_text(MODEL)
    done = shell.report("compare", "3.1.2", "3.1.2", *QUICK, "--base-with", "pymc==6.0.1")
    assert [done.data[side]["versions"]["pymc"] for side in ("base", "head")] == ["6.0.1", "6.1.0"]
    refused = shell.bench("compare", "3.1.2", "3.1.2", *QUICK, "--base-with", "pymc==5.28.5")
    assert refused.returncode == 2 and "PyMC 5.28.5 does not run on 3.1.2" in refused.stderr


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (MODEL.replace("return model", "return mean"), "line 3: build_model() must return a PyMC"),
        (MODEL.replace("return model", "return model, {}"), "an initial point without mean"),
        (DISCRETE.replace(": 4", ": -1"), "line 3: build_model() gives a log density of -inf"),
    ],
    ids=["no model", "no point", "impossible"],
)
def test_a_fault_in_a_model_is_reported_with_its_line(shell, source, complaint):
    (shell.folder / "model.py").write_text(source)
    done = shell.bench("check", "3.1.2", "--workload", "model.py", "--backend", "jax")
    assert done.returncode == 2 and complaint in done.stderr


def test_the_suites_models_are_skipped_where_no_pymc_runs(on_release):
    models = Selection(patterns=["^pymc_models"])
    assert all("no PyMC" in series.skip for series in models.of(on_release("2.26.0")))
    assert not any(series.skip for series in models.of(on_release("2.26.3")))


def test_a_second_pattern_drops_nothing_that_the_first_selects(on_release):
    def names(*patterns):
        chosen = Selection(patterns=patterns, metric="time").of(on_release("3.1.2"))
        return {series.name for series in chosen}

    rewrite, calls = "pymc_models.TimeSeries.rewrite.track_numba", "pymc_models.Mixture"
    assert names(rewrite) == {rewrite}
    assert all(".time_" in name for name in names(calls))
    assert names(rewrite, calls) == names(calls) | {rewrite}
