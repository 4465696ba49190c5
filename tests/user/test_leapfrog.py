"""Valid models from whose initial point NUTS can't take its steps."""

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.worker import SkippedError, Worker

MODEL = """\
import numpy as np, pymc as pm

def build_model():
    with pm.Model() as model:
        x = pm.Normal("x", shape=2)
        {}
    return model
"""
CASES = {
    "minibatch": (
        'pm.Normal("y", x[0], observed=pm.Minibatch(np.arange(9.0), batch_size=2))',
        "random",
    ),
    "boundary": ('pm.Potential("y", pm.math.switch(x[1] < x[0], -np.inf, 0.0))', "diverges"),
    "no_slope": ('pm.Normal("y", pm.math.sqrt((x**2).sum()), observed=1)', "diverges"),
    "plain": ("", None),
}


@pytest.fixture(scope="module")
def worker(on_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, (line, _) in CASES.items():
        (folder / f"{name}.py").write_text(MODEL.format(line))
    with Worker(on_release("3.1.2", workload_files=folder.glob("*.py")), "pymc") as worker:
        yield worker


@pytest.mark.parametrize("name", CASES)
def test_the_step_is_measured_or_skipped_and_the_density_is_measured(worker, name):
    pattern = rf"^user\.{name}\..*time_jax"
    call, step = sorted(Selection(patterns=[pattern]).of(worker._target), key=lambda s: len(s.name))
    assert worker.ask("load", name=call.name) == [] and worker.sample(call) > 0
    if reason := CASES[name][1]:
        with pytest.raises(SkippedError, match=reason):
            worker.sample(step)
    else:
        assert worker.sample(step) > 0
