"""Real edits to a real release. scripts/signatures tries them all, and times them too."""

import pytest

from pytensor_bench.cli.options import Options
from pytensor_bench.model.signature import UNKNOWN, Signature
from pytensor_bench.signatures import affected
from pytensor_bench.signatures.signer import Signer
from scripts.signature_trial import edits, soundness
from scripts.signature_trial.editing import Edit, append, begin
from scripts.upstream import Upstream

pytestmark = pytest.mark.slow

BY_NAME = {edit.name: edit for own in edits.SLOWING.values() for edit in own}
FEW = [r"Exp\.time_(c|numba|jax)\(True", r"Fibonacci\.time_c\(10\)"]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "py tensor")
    repo.start = repo.release(edits.RELEASE)
    return repo


def between(repo, edit, patterns=None, start=None):
    options = Options(repo=str(repo.path), patterns=patterns or ())
    base, head = map(options.target, edit.commits(repo, start or repo.start))
    chosen = [s for s in options.choose(head, "full") if patterns or s.name == edit.series]
    return affected.between(Signer(), base, head, chosen)


@pytest.mark.parametrize(
    ("name", "aspect"),
    [
        ("a method that emits the loop's body", "generated code"),
        ("a patch to Numba", "generated code"),
        ("a helper whose name starts with underscores", "generated code"),
        ("an Op's C", "generated code"),
        ("a JAX dispatch", "generated code"),
        ("a rewrite that no longer fires", "graph"),
        ("another virtual machine for Scan's body", "runtime"),
        ("a perform method that Numba falls back on", "runtime"),
        ("an included header", "runtime"),
        ("another module's constant", "runtime"),
        ("the contents of an array", "generated code"),
        ("linking", "compiler"),
    ],
)
def test_an_edit_that_slows_a_series_changes_its_signature(repo, name, aspect):
    [found] = between(repo, BY_NAME[name]).differences.values()
    assert aspect in found and UNKNOWN not in found


def test_every_edit_of_the_script_still_applies(repo):
    for edit in [*BY_NAME.values(), *edits.HARMLESS]:
        base, head = edit.commits(repo, repo.start)
        assert repo.git("diff", "--name-only", base, head).count("\n") == 0
        assert repo.git("diff", base, head)
    assert len(BY_NAME) >= 30


@pytest.mark.parametrize("edit", edits.HARMLESS[1::2], ids=lambda edit: edit.name)
def test_a_harmless_edit_changes_none(repo, edit):
    found = between(repo, edit, FEW).differences
    assert len(found) == 4 and not any(found.values())


def test_code_that_only_compiles_changes_no_call_and_is_named_as_not_timed(repo):
    edit = Edit("slow", "", begin("compile/maker.py", "function", "sum(range(9))"))
    found = between(repo, edit, FEW)
    assert not any(found.differences.values())
    assert (found.not_timed, found.not_executed) == (["pytensor/compile/maker.py::function"], [])


def test_a_revision_that_can_not_be_read_is_never_identical(repo):
    edit = Edit("crash", "", append("tensor/math.py", "__import__('os').abort()"))
    found = between(repo, edit, FEW).differences
    assert all(list(each) == [UNKNOWN] for each in found.values())


def test_another_workload_of_the_same_name_differs(tmp_path):
    assert "graph" in soundness.differences_of(*soundness.two_workloads(tmp_path))


def test_a_function_on_c_rests_on_numba_if_an_inner_graph_falls_back_on_it(tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    # Numba compiles this one, so no trace sees it run.
    file, function = "link/numba/dispatch/linalg/utils.py", "_copy_to_fortran_order_even_if_1d"
    edit = Edit("slow", "", begin(file, function, "x = x.copy()"))
    patterns = [r"LinearAlgebra\.time_c\(.lyapunov", r"Exp\.time_c\(True"]
    found = between(repo, edit, patterns, repo.release("3.0.7")).differences
    assert {name: own for name, own in found.items() if own} == {
        "ops.LinearAlgebra.time_c('lyapunov')": {"runtime": [f"pytensor/{file}::{function}"]}
    }


def test_on_the_oldest_era_only_the_backend_that_was_edited_differs(tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    start = repo.release("2.26.4")
    change = begin("link/numba/dispatch/vectorize_codegen.py", "make_outputs", "sum(range(9))")
    numba = between(repo, Edit("slow", "", change), FEW, start).differences
    assert [name for name in numba if numba[name]] == ["overhead.Exp.time_numba(True)"]
    edit = Edit("same", "", append("tensor/math.py", "NEW = 1"))
    again = between(repo, edit, [*FEW, r"Exp\.time_torch\(True"], start).differences
    assert len(again) == 5 and not any(again.values())


@pytest.mark.parametrize(
    ("file", "needed"),
    [
        ("link/mlx/dispatch/math.py", set()),
        ("link/jax/dispatch/math.py", {"pymc"}),
        ("link/numba/dispatch/scalar.py", {"pymc"}),
        ("link/pytorch/dispatch/math.py", {"torch"}),
        ("tensor/math.py", {"pymc", "torch"}),
    ],
)
def test_a_layer_is_wanted_only_if_a_series_that_needs_it_could_differ(repo, file, needed):
    asked = set()

    class Watched(Signer):
        def of(self, target, chosen):
            asked.update(each.layer for each in chosen)
            return dict.fromkeys((each.name for each in chosen), Signature(digest="same"))

    options = Options(repo=str(repo.path), patterns=[r"Exp\.time_torch", r"Hierarchical\.time"])
    base, head = map(
        options.target, Edit("An edit", "", append(file, "NEW = 1")).commits(repo, repo.start)
    )
    affected.between(Watched(), base, head, [s for s in options.choose(head, "full") if not s.skip])
    assert asked == needed


def test_each_kind_of_call_has_a_signature(repo):
    options = Options(
        repo=str(repo.path), patterns=[r"MatrixProduct\.time_(?!torch|gpu|direct)\w+\(4"]
    )
    target = options.target(repo.start)
    found = Signer().afresh(target, options.choose(target, "full"))
    assert any("blas" in name for name in found)
    assert {name: each.failure for name, each in found.items() if each.failure} == {}
