from pathlib import Path

import pytest

from pytensor_bench._measure.catalogue import Selection
from pytensor_bench._measure.checks import check

EXPECTED = {
    "NeverFused.track_cost('fused')": ("broken", "holds no TensorExpr group"),
    "AlwaysFused.track_cost('scripted')": ("broken", "holds a TensorExpr group"),
    "SwitchWatcher.track_cost('fused')": ("ok", ""),
    "NoOverride.track_cost": ("broken", "override was not called"),
    "Removed.track_cost": ("skipped", "NumPy has removed it"),
    "Misspelt.track_cost": ("broken", "No module named"),
}


@pytest.fixture(scope="module")
def outcomes(on_release):
    target = on_release("3.1.2", [Path(__file__).with_name("dishonest_layers.py")])
    chosen = [
        series
        for series in Selection(patterns=["^dis.*track_cost"]).of(target)
        # Inductor's first compile would take most of a minute.
        if series.name.partition(".")[2] in EXPECTED
        or (series.name.startswith("dispatch.") and "compiled" not in series.name)
    ]
    return {series.name: outcome for series, outcome in check(target, chosen).outcomes.items()}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_guard_catches_what_it_is_for(outcomes, name):
    outcome, (status, reason) = outcomes[f"dishonest_layers.{name}"], EXPECTED[name]
    assert (outcome.status, reason in (outcome.reason or "")) == (status, True)


def test_all_four_subjects_run_on_the_real_libraries(outcomes):
    real = {name: each for name, each in outcomes.items() if name.startswith("dispatch.")}
    missing = {
        name.split(".")[1]: each.status for name, each in real.items() if each.status != "ok"
    }
    missing.pop("TorchFunctionOnCuda", None)
    assert (len(real), missing) == (17, {"ScriptTensorDtype": "skipped"})


def test_a_layers_cost_comes_with_an_interval(shell):
    [row] = shell.report("dispatch", "-b", "ArrayOverride").data["results"]
    assert row["interval"][0] <= row["cost"] <= row["interval"][1]
    assert row["layered"] == pytest.approx(row["bare"] + row["cost"])
