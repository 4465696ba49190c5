"""What a file sets holds as in plain Python, or the report says that it does not."""

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.signatures.signer import Signer

# The usual rewrites replace the inverse with a solve.
INVERSE = """\
import os
{before}
import numpy as np, pytensor, pytensor.tensor as pt
{after}
keeps = {{"MatrixInverse"}}

def build():
    a, b = pt.matrix("a"), pt.matrix("b")
    return [a, b], pt.linalg.inv(a) @ b, [np.eye(4) * 2 + 0.1, np.ones((4, 2))]
"""
EXCLUDING = 'os.environ["PYTENSOR_FLAGS"] = "optimizer_excluding=stabilize:specialize:canonicalize"'
CHAIN = """\
import os
os.environ.setdefault("PYTENSOR_FLAGS", "allow_gc={}")
import numpy as np, pytensor.tensor as pt

def build():
    x = y = pt.vector("x")
    for _ in range(12):
        y = pt.cumsum(y)
    return [x], y, [np.full(2_000_000, 1e-30)]
"""
# It fails if a compiler has left anything once it has evaluated its graph.
EVALUATING = """\
import os, pathlib, numpy as np, pytensor, pytensor.tensor as pt

x = pt.vector("x")
y = pt.exp(x) * (pt.ones(3) + 1)
assert y.eval({x: np.zeros(3)}, mode="%s")[0] == 2

if os.environ.get("PYTENSOR_BENCH_COLD"):
    caches = pathlib.Path(pytensor.config.base_compiledir).parent
    made = [*caches.rglob("*.so"), *caches.rglob("*.nbc"), *caches.glob("jax/*")]
    assert not made, made

def build():
    return [x], y, [np.ones(3)]
"""


def on(on_release, folder, pattern, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    target = on_release("3.1.2", workload_files=sorted(folder.glob("*.py")))
    return target, Selection(patterns=[rf"^user\..*{pattern}$"]).of(target)


def checked(shell, before="", after=""):
    (shell.folder / "w.py").write_text(INVERSE.format(before=before, after=after))
    return shell.report("check", "3.1.2", "--workload", "w.py", "--backend", "c")


def test_flags_that_leave_rewrites_out_hold_and_start_a_new_version(shell, on_release, tmp_path):
    done = checked(shell, EXCLUDING)
    assert (done.returncode, "unused_settings" in done.data) == (0, False)
    sources = {n: INVERSE.format(before=t, after="") for n, t in (("a", ""), ("b", EXCLUDING))}
    target, (plain, excluding) = on(on_release, tmp_path, "time_c", **sources)
    with Worker(target) as worker, pytest.raises(BrokenError, match="rewritten away"):
        worker.ask("check", name=plain.name)
    assert [each.version.endswith("+settings") for each in (plain, excluding)] == [False, True]
    # The guard would fail the signature too, if the flags did not hold for it.
    assert Signer().afresh(target, [excluding])[excluding.name].parts["graph"]


def test_a_modes_rewrites_hold_and_the_report_names_all_that_does_not(shell):
    variables = {"OMP_NUM_THREADS": "4", "PYTENSOR_FLAGS": "base_compiledir=mine,device=cpu"}
    settings = 'pytensor.config.mode = "FAST_COMPILE"; pytensor.config.cxx = ""'
    done = checked(shell, f"os.environ.update({variables})", settings)
    named = [
        "OMP_NUM_THREADS=4",
        "base_compiledir=mine",
        "cxx=",
        "the backend of mode=FAST_COMPILE",
    ]
    assert [each.partition(", since ")[0] for each in done.data["unused_settings"]] == [
        f"Not used by user.w: {each}" for each in named
    ]
    assert done.returncode == 0 and "OMP_NUM_THREADS=4, since" in done.stdout
    assert not (shell.folder / "mine").exists()


def test_the_report_names_them_for_a_file_of_the_workspace_too(shell):
    assert shell.call("init", ".").returncode == 0
    source = INVERSE.format(before=EXCLUDING, after='pytensor.config.cxx = ""')
    (shell.folder / "workloads/w.py").write_text(source)
    done = shell.report("affected", "3.1.2", "3.1.2", "-b", "user.w.time_c")
    assert [each.partition(",")[0] for each in done.data["unused_settings"]] == [
        "Not used by user.w: cxx="
    ]


def test_a_flag_that_pytensor_refuses_is_the_files_fault(shell):
    (shell.folder / "w.py").write_text(CHAIN.format("perhaps"))
    done = shell.call("check", "3.1.2", "--workload", "w.py", "--backend", "c")
    assert (done.returncode, "w.py, line 3: ValueError" in done.stderr) == (2, True)


def test_a_flag_that_is_read_as_pytensor_is_imported_holds(on_release, tmp_path):
    sources = {"a": CHAIN.format(True), "b": CHAIN.format(False)}
    target, chosen = on(on_release, tmp_path, r"memory\.track_c", **sources)
    with Worker(target) as worker:
        freeing, keeping = map(worker.sample, chosen)
    assert keeping - freeing > 100 << 20


@pytest.mark.parametrize(("backend", "mode"), [("c", "CVM"), ("numba", "NUMBA"), ("jax", "JAX")])
def test_a_file_that_evaluates_as_it_loads_leaves_the_compilers_cold(
    on_release, tmp_path, backend, mode
):
    target, [series] = on(on_release, tmp_path, rf"compile\.track_{backend}", w=EVALUATING % mode)
    with Worker(target) as worker:
        assert worker.sample(series) > 0
