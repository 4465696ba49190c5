"""Compiling, through each command. A slowdown is manifold, and the threshold twofold."""

import pytest

from scripts.signature_trial.editing import Edit, append, begin

pytestmark = pytest.mark.slow

CHAIN = """\
import numpy as np, pytensor, pytensor.tensor as pt

def build():
    x = y = pt.vector("x")
    for step in range(12):
        y = pt.tanh(y) * (step + 2)
    return [x], y, [np.linspace(0, 1, 5)]

def test_chain(benchmark):
    inputs, output, values = build()
    assert benchmark(pytensor.function(inputs, output, mode="JAX"), *values).shape == (5,)
"""
REWRITE = "local_useless_elemwise"
EDITS = [
    Edit("Docs", "", append("../README.rst", "A remark.")),
    Edit(
        "Quadratic",
        "",
        begin(
            "tensor/rewriting/basic.py", REWRITE, "[sum(range(99_999)) for _ in fgraph.toposort()]"
        ),
    ),
    Edit("Hoard", "", begin("link/jax/linker.py", "JAXLinker.jit_compile", "b'x' * 2**30")),
]
OPTIONS = ("--workload", "chain.py", "--backend", "jax", "--threshold", "100%")


@pytest.fixture(scope="module")
def repo(edited_release):
    return edited_release("3.1.1", EDITS)


@pytest.fixture
def shell(new_shell, repo):
    shell = new_shell(str(repo.path))
    for name in ("chain.py", "test_chain.py"):
        (shell.folder / name).write_text(CHAIN)
    return shell


def test_a_quadratic_rewrite_is_traced_to_its_commit_and_named(shell, repo):
    done = shell.report("bisect", "main~3..main~1", *OPTIONS, "--metric", "rewrite")
    [change] = done.data["changes"]
    assert (change["benchmark"], change["commits"]) == (
        "user.chain.rewrite.track_jax",
        [repo.commits[2]],
    )
    assert change["leads"][0].startswith(f"The rewrite {REWRITE} goes from")


def test_explain_names_the_phase_that_takes_the_memory(shell):
    done = shell.report("explain", "main~1", "main", *OPTIONS, "--metric", "memory")
    assert done.data["verdict"] == "slower"
    assert done.data["leads"][0].startswith("Of the phases, linking goes from")


def test_a_tests_rewriting_is_compared_and_the_rows_command_repeats_it(shell):
    tests = "--pytest", "test_chain.py", "--threshold", "100%"
    done = shell.report("compare", "main~2", "main~1", *tests, "--metric", "rewrite")
    [(name, row)] = done.rows.items()
    assert (name, row["verdict"]) == ("pytest.test_chain.test_chain.track_rewrite", "slower")
    assert "--metric rewrite" in row["command"]


def test_backends_gives_each_metric_in_its_unit(shell):
    done = shell.report("backends", "main~3", *OPTIONS[:4], "--metric", "memory")
    [[row]] = [table["rows"] for table in done.data["workloads"]]
    assert (row["unit"], row["seconds"]) == ("bytes", None) and row["value"] > 50e6
    assert "MiB" in done.stdout


def test_a_metric_is_measured_only_when_it_is_asked_for(shell):
    def names(*options):
        return shell.bench("list", "3.1.2", *options).stdout.split()

    assert names(*OPTIONS[:4]) == ["user.chain.time_jax"]
    assert names(*OPTIONS[:4], "--metric", "compile") == ["user.chain.compile.track_jax"]
    assert names(*OPTIONS[:4], "-b", "memory") == ["user.chain.memory.track_jax"]
    refused = shell.bench("compare", "3.1.1", "3.1.2", "-b", "Fibonacci", "--metric", "compile")
    assert refused.returncode == 2 and "--workload" in refused.stderr


def test_an_edit_to_an_ops_code_affects_compiling_and_not_the_rewrites(shell, repo):
    def differing(base, head):
        done = shell.report("affected", base, head, *OPTIONS[:4], "-b", "compile|rewrite")
        return {name.split(".")[2] for name, row in done.rows.items() if not row["identical"]}

    edit = Edit("Op", "", begin("link/jax/dispatch/elemwise.py", "jax_funcify_Elemwise", "id(0)"))
    assert differing(*edit.commits(repo, repo.commits[-1])) == {"compile"}
    assert differing("main~2", "main~1") == {"compile", "rewrite"}
