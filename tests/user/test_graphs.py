"""A right answer is never called wrong, and a wrong one always is."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness.sources.user import draws
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.worker import BrokenError, Worker

HERE = Path(__file__).parent
CPU = [word for name in ("c", "numba", "jax") for word in ("--backend", name)]
# An Op that is right in Python, and has the given body on JAX.
SABOTAGED = """
import jax, jax.numpy as jnp, numpy as np, pytensor, pytensor.tensor as pt
from pytensor.link.jax.dispatch import jax_funcify
from pytensor.tensor.random.utils import RandomStream

class Same(pytensor.graph.Op):
    def make_node(self, x):
        return pytensor.graph.Apply(self, [x], [x.type()])

    def perform(self, node, inputs, outputs):
        outputs[0][0] = inputs[0].copy()

jax_funcify.register(Same, lambda op, **_: lambda x: {body})
same, stream, state = Same(), RandomStream(0), pytensor.shared(np.ones(8))

def build():
    x = pt.vector("x", shape=(8,))
    return [x], {outputs}, [np.linspace(1, 2, 8)], {updates}
"""
WRONG = {
    "slightly": ("x * (1 + 1e-6)", "same(pt.exp(x))", "{}", "wrong answer on the first call"),
    "remembered": ("jnp.linspace(1, 2, 8)", "same(x)", "{}", "wrong answer on other data"),
    "shared_remembered": ("jnp.ones(8)", "same(state)", "{}", "wrong answer on other data"),
    "in_the_tail": ("x + 1", "same(pt.logsumexp(x - 2000))", "{}", "wrong answer"),
    "at_a_branch": ("x * 0", "same(pt.grad(x.max(), x)) + x / 9", "{}", "wrong answer"),
    "dtype": ("x.astype('float32')", "same(x)", "{}", "has dtype float32"),
    "update": ("x + 1", "x + 1", "{state: same(state + x)}", "the new <Vector(float64"),
    "spread": ("x * 1.5", "x + same(stream.normal(size=8))", "{}", "another distribution"),
    "centre": ("x + 0.5", "same(stream.normal(x))", "{}", "another distribution"),
    "alike": ("x[jnp.zeros(8, int)]", "same(stream.normal(size=8))", "{}", "another distribution"),
    "stuck": ("x * 0", "same(stream.normal(x))", "{}", "the generator does not advance"),
}


@pytest.mark.slow
def test_every_kind_of_graph_is_measured_on_each_backend(shell):
    files = [word for path in sorted(HERE.glob("graphs/*.py")) for word in ("--workload", path)]
    done = shell.report("check", "3.1.2", *files, *CPU)
    others = {name: row["status"] for name, row in done.rows.items() if row["status"] != "ok"}
    assert (len(done.rows), others) == (27, {"user.sparse_product.time_jax": "skipped"})


@pytest.mark.slow
def test_backends_passes_shared_data_to_the_unwrapped_call_and_has_none_with_updates(shell):
    source = (HERE / "graphs/descent.py").read_text()
    (shell.folder / "loss.py").write_text(source.replace("updates =", "unused ="))
    files = "--workload", "loss.py", "--workload", HERE / "graphs/descent.py"
    done = shell.report("backends", "3.1.2", *files, *CPU)
    unwrapped = {
        table["workload"]: {bool(row["unwrapped_seconds"]) for row in table["rows"]}
        for table in done.data["workloads"]
    }
    assert unwrapped == {"user.loss": {True}, "user.descent": {False}}
    assert done.returncode == 0 and "failed" not in done.output


@pytest.mark.parametrize(("backend", "count"), [("jax", 40), ("numba", 10), ("c", 5)])
@pytest.mark.slow
def test_no_generated_graph_is_falsely_rejected(on_release, tmp_path, backend, count):
    """MORE_GRAPHS=10 tries ten times as many."""
    shutil.copy(HERE / "generated.py", tmp_path)
    files = [tmp_path / f"g{n}.py" for n in range(count * int(os.environ.get("MORE_GRAPHS", 1)))]
    for seed, path in enumerate(files):
        path.write_text(
            f"import generated\ndef build(): return generated.build({seed}, {backend!r})"
        )
    target, rejected = on_release("3.4.1", workload_files=files), {}
    chosen = Selection(patterns=[rf"^user\.g\d+\.time_{backend}$"]).of(target)
    with Worker(target) as worker:
        for series in chosen:
            try:
                worker.ask("check", name=series.name)
            except BrokenError as error:
                rejected[series.name] = str(error)
    assert len(chosen) == len(files) and rejected == {}


@pytest.fixture(scope="module")
def sabotaged(on_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sabotaged")
    for name, (body, outputs, updates, _) in WRONG.items():
        for prefix, own in (("", body), ("right_", "x")):
            source = SABOTAGED.format(body=own, outputs=outputs, updates=updates)
            (folder / f"{prefix}{name}.py").write_text(source)
    with Worker(on_release("3.1.2", workload_files=folder.glob("*.py"))) as worker:
        yield worker


@pytest.mark.parametrize("name", WRONG)
def test_a_backend_that_is_wrong_is_caught_and_the_file_is_not_blamed(sabotaged, name):
    sabotaged.ask("check", name=f"user.right_{name}.time_jax")
    with pytest.raises(BrokenError, match=re.escape(WRONG[name][3])) as caught:
        sabotaged.ask("check", name=f"user.{name}.time_jax")
    assert type(caught.value) is BrokenError


def test_values_reach_the_function_with_their_strides(on_release, tmp_path):
    source = (HERE / "graphs/borrowed.py").read_text()
    twin = "def direct_numpy(x, y):\n    assert y.strides == (-32, 16)\n    return np.exp(x), y.T\n"
    (tmp_path / "w.py").write_text(source + twin)
    with Worker(on_release("3.1.2", workload_files=[tmp_path / "w.py"])) as worker:
        assert worker.sample(Selection(patterns=["w.time_direct"]).of(worker._target)[0]) > 0


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.standard_cauchy((200, 30)),
        lambda rng: rng.random((200, 30)) < 0.01,
        lambda rng: rng.normal(size=(200, 1)) + np.arange(30),
        lambda rng: np.maximum(rng.normal(size=(40, 3)), 0.3 + rng.normal() * 1e-15),
    ],
    ids=["heavy tails", "rare", "one draw for all", "an atom that is rounded"],
)
@pytest.mark.slow
def test_two_sets_of_draws_from_one_distribution_never_differ(draw):
    rng = np.random.default_rng(0)
    assert not any(draws.differ(draw(rng) * 1.0, draw(rng) * 1.0, 1e-8) for _ in range(200))
