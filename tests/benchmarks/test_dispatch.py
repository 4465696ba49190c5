import random
from pathlib import Path

import pytest

from pytensor_bench.measure import dispatch_costs
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.reports.dispatch_costs import report
from pytensor_bench.store import listing

pytestmark = pytest.mark.slow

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


def test_the_command_times_a_real_layer(shell):
    done = shell.report("dispatch", "-b", "ArrayOverride")
    [row] = done.data["results"]
    assert (row["status"], done.data["versions"]["numpy"]) == ("ok", "2.3.5")
    assert row["bare"] > 0 and row["interval"][0] < row["interval"][1]


def test_a_known_cost_is_found_under_load_and_its_interval_covers_it(monkeypatch):
    rng, truth = random.Random(0), {"layered": 1.3e-6, "bare": 1e-6}

    def take_turns(participants):
        load = [rng.choice([1, 1, 1, 3]) for _ in range(41)]
        for each in participants:
            seconds = truth[each.series.role] * rng.gauss(1, 0.02)
            each.samples = [seconds * factor for factor in load]

    monkeypatch.setattr(dispatch_costs, "take_turns", take_turns)
    calls = [listing.described(f"dispatch.A.time_{role}") for role in truth]
    rows = [report(*dispatch_costs.measure(None, calls)).data["results"][0] for _ in range(200)]
    assert all(row["cost"] == pytest.approx(0.3e-6, rel=0.25) for row in rows)
    assert 185 <= sum(row["interval"][0] < 0.3e-6 < row["interval"][1] for row in rows) < 200
