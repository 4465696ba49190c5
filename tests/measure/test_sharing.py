"""Compiled code is shared between revisions, and never where an edit could have changed it."""

import os

import pytest

from pytensor_bench.cli.options import Options
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from scripts.signature_trial.editing import Edit, append, begin, swap
from scripts.signature_trial.edits import RELEASE
from scripts.throughput_trial import edits, staleness
from scripts.upstream import Upstream

EXTRA = "link/numba/dispatch/extra_ops.py"
SUM = "kernels.CumulativeSum.time_{}(16)"
QUICK = ("which of two kernels with one name is chosen",)
EXTENDED = """
import math, numba, numpy as np, pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import numba_funcify

numba.extending.overload(math.dist)(lambda x, y: lambda x, y: {})

class Same(Op):
    def make_node(self, x): return Apply(self, [x], [x.type()])
    def perform(self, node, inputs, outputs): outputs[0][0] = inputs[0].copy()

numba_funcify.register(Same)(lambda op, **_: numba.njit(lambda x: x + math.dist(x, x)))

def build():
    x = pt.vector("x")
    return [x], Same()(x), [np.linspace(0, 1, 9)]
"""


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "pytensor")
    repo.start = repo.release(RELEASE)
    return repo


def sides(repo, *changes):
    edit = Edit("An edit", "", changes[-1], changes[:-1])
    return map(Options(repo=str(repo.path)).target, edit.commits(repo, repo.start))


def named(target, name):
    return next(each for each in catalogue.all_series(target) if each.name == name)


def worker_on(target, store):
    worker = Worker(target, is_apart=True)
    worker._variables["PYTENSOR_BENCH_JITTED"] = str(store)
    return worker


def added(target, store, *names):
    """The entries that making the series ready has compiled."""
    before = set(store.glob("*/*"))
    with worker_on(target, store) as worker:
        for name in names:
            worker.prepare(named(target, name))
    return set(store.glob("*/*")) - before


@pytest.mark.parametrize("backend", ["numba", pytest.param("jax", marks=pytest.mark.slow)])
def test_an_edit_to_another_op_compiles_nothing(repo, tmp_path, backend):
    base, head = sides(repo, begin(EXTRA, "numba_funcify_Bartlett", "unused = 0"))
    assert added(base, tmp_path, SUM.format(backend))
    assert not added(head, tmp_path, SUM.format(backend))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["numba", "jax"])
def test_the_oldest_era_shares_too_and_a_damaged_entry_is_made_again(on_release, tmp_path, backend):
    base = on_release("2.26.4")
    entries = added(base, tmp_path, SUM.format(backend))
    assert entries and not added(base, tmp_path, SUM.format(backend))
    for path in entries:
        os.truncate(path, 40)
    added(base, tmp_path, SUM.format(backend))
    assert all(path.stat().st_size > 40 for path in entries)


@pytest.mark.slow
def test_an_edit_to_one_op_compiles_it_and_the_functions_around_it(repo, tmp_path):
    file = "link/numba/dispatch/linalg/decomposition/cholesky.py"
    base, head = sides(repo, begin(file, "cholesky_impl.impl", "unused = 0"))
    whole, part = (
        added(s, tmp_path, "kernels.CholeskyGradient.time_numba(4)") for s in (base, head)
    )
    assert 0 < len(part) < len(whole) / 10


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(each, id=each.name, marks=() if each.name in QUICK else pytest.mark.slow)
        for each in edits.WRONG
    ],
)
def test_an_edit_never_runs_the_code_of_its_base(repo, edit):
    outcomes = staleness.outcomes(repo, repo.start, edit)
    assert staleness.is_seen(*outcomes), outcomes


@pytest.mark.slow
def test_an_edit_to_an_overload_in_a_workload_file_is_compiled(on_release, tmp_path):
    def prepare(offset):
        (file := tmp_path / offset / "mine.py").parent.mkdir()
        file.write_text(EXTENDED.format(offset))
        added(on_release(RELEASE, workload_files=[file]), tmp_path, "user.mine.time_numba")

    prepare("0.0")
    with pytest.raises(BrokenError, match="wrong answer"):
        prepare("1.0")


@pytest.mark.slow
def test_a_fault_in_pytensors_own_keys_still_shows(repo, tmp_path):
    """With one key for all Elemwises, the second is given the code of the first."""
    file = "link/numba/dispatch/elemwise.py"
    base, head = sides(repo, swap(file, " scalar_cache_key,", " 0,", "elemwise_key = str("))
    names = "ops.Elementwise.time_numba('tanh')", "ops.Elementwise.time_numba('arctan')"
    added(base, tmp_path, *names)
    with pytest.raises(BrokenError, match="wrong answer"):
        added(head, tmp_path, *names)


@pytest.mark.slow
def test_a_process_that_has_compiled_is_not_the_one_that_is_timed(repo, tmp_path):
    [_, target] = sides(repo, append("printing.py", "NEW = 1"))
    series = named(target, SUM.format("numba"))
    with WorkerPool(target, is_apart=True) as pool:
        pool.worker(series)._variables["PYTENSOR_BENCH_JITTED"] = str(tmp_path)
        take_turns([participant := Participant(pool, series)])
        assert participant.samples and list(tmp_path.glob("*/*"))
        assert not pool.worker(series).ask("has_compiled")
