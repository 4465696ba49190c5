"""The scripts that go into bug reports."""

import json
import subprocess

import pytest

from pytensor_bench.explain import reproduction
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.worker import Worker

pytestmark = pytest.mark.slow

# Runs each script up to its compiling, and holds its graph and values against the workload's own.
CHECK = """
import json, re, sys
import numpy as np, pytensor
scripts = json.load(sys.stdin)
built = {name: {"__name__": "__main__"} for name in scripts}
for name, script in scripts.items():
    exec(script.partition("\\nmode = ")[0], built[name])
sys.path.append(sys.argv[1])
from benchmarks.harness import catalogue, graphs, workload
def printed(outputs, updates):
    outputs = [*graphs.as_list(outputs), *updates.values()]
    text = pytensor.dprint(outputs, file="str", print_type=True, id_type="")
    return re.sub(r"0x[0-9a-fA-F]+", "", text)
for name, entry in catalogue.discover().items():
    if name in built:
        case, own = workload.case_of(entry.owner, entry.params), built[name]
        graph = case.symbolic()
        wanted = printed(graph.outputs, graph.updates)
        assert printed(own["outputs"], own.get("updates", {})) == wanted, name
        for one, other in zip(own["arguments"], case.inputs, strict=True):
            assert np.array_equal(one, other, equal_nan=True) and one.strides == other.strides, name
        print(name)
"""


def test_every_workloads_script_builds_the_same_work_without_the_harness(on_release):
    target = on_release("3.1.2")
    chosen = [each for each in Selection(patterns=[r"\.time_c"]).of(target) if not each.skip]
    chosen = [each for each in chosen if not each.needs("pymc")]
    with Worker(target) as worker:
        scripts = {each.name: worker.ask("script", name=each.name) for each in chosen}
    done = subprocess.run(
        [target.python, "-c", CHECK, target.sources.benchmarks.parent],
        input=json.dumps(scripts),
        env=target.variables(None),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.splitlines()) == set(scripts) and len(scripts) > 70


def test_a_script_runs_on_each_backend_with_updates_keywords_a_file_and_a_model(
    on_release, tmp_path
):
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\nimport pytensor.tensor as pt\n"
        "def build():\n    x = pt.vector()\n    return x, pt.exp(x), [[1.0, 2.0]]\n"
    )
    target = on_release("3.1.2", workload_files=[tmp_path / "mine.py"])
    patterns = [r"SharedUpdate.time_jax", r"Keywords.time_numba", r"mine.time_c"]
    patterns.append(r"pymc_models.Mixture.time_jax")
    for series in Selection(patterns=patterns).of(target):
        found = reproduction.of(series, target, target)
        assert "microseconds a call" in found.printed["3.1.2"]
        assert found.versions["3.1.2"]["numpy"] == "2.3.5"


def test_a_rows_script_holds_that_row_alone_and_a_row_with_a_blas_has_none(on_release):
    with Worker(on_release("3.1.2")) as worker:
        script = worker.ask("script", name="ops.Elementwise.time_c('sin')")
        assert worker.ask("script", name="ops.Products.time_blas_c('gemm')") is None
    assert "pt.sin(x)" in script and "cos" not in script and len(script.splitlines()) < 60


def test_a_series_that_is_no_call_has_no_script(on_release):
    target = on_release("3.1.2")
    series = next(each for each in catalogue.all_series(target) if each.role == "lifecycle")
    with Worker(target) as worker:
        assert worker.ask("script", name=series.name) is None
