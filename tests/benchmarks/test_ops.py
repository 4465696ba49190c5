"""The table of Ops, the rows with a BLAS, and how much of PyTensor they reach."""

import re
import subprocess
import sys

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.measure.worker import Worker
from pytensor_bench.system import bundle
from scripts.op_coverage import main, survey

pytestmark = pytest.mark.slow

RELEASE = "3.4.1"
WRONG_ROWS = """
import numpy as np

from ..harness import pt, scipy
from . import draws, sparse
from .draws import _draws
from ._table import Row, _Table


class Rows(_Table):
    inputs = {"x": lambda rng: rng.normal(size=5)}
    rows = {
        "answer": Row(lambda x: pt.sin(x), np.cos),
        "removed": Row(lambda x: -(-x) + 1, keeps="Neg"),
        "no_reference": Row(lambda x: pt.sin(x)),
    }


class Laws(draws.Draws):
    rows = {
        "scale": Row(lambda a: _draws("exponential", 1.3 * a), lambda a: scipy.stats.expon(0, a)),
        "shift": Row(lambda b: _draws("poisson", b), lambda b: scipy.stats.poisson(b, 1)),
    }


class Patterns(sparse.Sparse):
    rows = {"transposed": Row(lambda csr: csr, lambda x: x.T.tocsr())}
"""


@pytest.fixture(scope="module")
def target(on_release):
    return on_release(RELEASE)


def surveyed(target, *patterns):
    return survey.of(target, Selection(patterns=patterns, backends=["c", "numba"]).of(target))


def test_every_row_gives_the_right_answer(target):
    chosen = Selection(patterns=[r"^ops\.", "time_blas_c"]).of(target)
    chosen = [each for each in chosen if sys.platform == "linux" or "blas_c" not in each.name]
    outcomes = check(target, chosen).outcomes
    assert len(chosen) > 500
    assert {s.name: each for s, each in outcomes.items() if each.status != "ok"} == {}


def test_nine_in_ten_implementations_are_reached_and_each_other_has_its_reason(target):
    found = surveyed(target, r"^(ops|kernels)\.")
    assert not found.failures
    for backend, reasons in main.REASONS.items():
        share = found.ops[backend]
        assert share.reached >= main.TARGET * len(share.offered) > 100
        assert share.missing == sorted(reasons)


def test_coverage_counts_only_what_a_series_uses(target):
    found = surveyed(target, r"Elementwise.time_c\('sin'", r"time_numba\('(beta|inv_times_vector)'")
    assert found.ops["c"].exercised == {"tensor.Elemwise", "scalar.Sin"}
    assert {"tensor.BetaRV", "tensor.Solve"} <= found.ops["numba"].exercised
    assert {"tensor.GammaRV", "tensor.MatrixInverse"} <= set(found.ops["numba"].missing)
    assert "inv_to_solve" in found.rewrites.exercised and "local_log1p" in found.rewrites.missing
    assert "  scalar.Cos: NO REASON IS GIVEN" in main.lines(found)


def test_a_wrong_row_is_rejected(on_release):
    target = on_release(RELEASE, [bundle.BENCHMARKS / "user.py"])
    (target.sources.benchmarks / "ops/wrong.py").write_text(WRONG_ROWS)
    chosen = Selection(patterns=[r"ops\.(Rows|Laws|Patterns)\.time_c"]).of(target)
    reasons = {s.name.split("'")[1]: o.reason for s, o in check(target, chosen).outcomes.items()}
    assert reasons.pop("removed").startswith("Neg was rewritten away")
    assert reasons.pop("no_reference")
    assert len(reasons) == 4 and all(each.startswith("wrong answer") for each in reasons.values())


def test_a_row_is_skipped_alone_where_a_release_lacks_its_op(on_release):
    chosen = Selection(patterns=[r"Spectra.time_c"]).of(on_release("2.26.4"))
    assert {s.name.split("'")[1] for s in chosen if s.skip} == {"schur", "qz"}


@pytest.mark.skipif(sys.platform != "linux", reason="only there does SciPy bring an OpenBLAS")
def test_only_the_blas_row_links_one_whichever_is_compiled_first(target):
    names = [f"ops.Products.time_{each}('gemv_transposed')" for each in ("c", "blas_c", "c")]
    with Worker(target) as worker:
        used = [worker.ask("exercised", name=name)["ops"] for name in names]
    assert ["tensor.CGemv" in ops for ops in used] == [False, True, False]
    modules = list(target.install.folder.glob("compiled/*/*/*.so"))
    listed = subprocess.run(["nm", "-Du", *modules], capture_output=True, text=True).stdout
    assert re.search(r"U scipy_dgemv_$", listed, re.M)
