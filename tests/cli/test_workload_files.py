import json
import re

import pytest

from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.checks import check
from pytensor_bench.system import bundle

GOOD = """\
import numpy as np
import pytensor.tensor as pt

def build():
    x = pt.vector("x")
    return [x], pt.exp(x), [np.zeros(1000)]
"""


def examples(page):
    return re.findall(r"```python\n(.*?)```", (bundle.ROOT / page).read_text(), re.DOTALL)


@pytest.mark.slow
def test_the_documented_class_passes_every_guard(on_release, tmp_path):
    target = on_release("3.1.2", [bundle.BENCHMARKS / "user.py"])
    example = examples("docs/workloads.md")[0]
    (target.sources.benchmarks / "algorithms" / "example.py").write_text(example)
    outcomes = check(target, Selection(patterns=["MovingAverage"]).of(target)).outcomes
    assert {each.implementation: outcome.status for each, outcome in outcomes.items()} == {
        **dict.fromkeys(["c", "numba", "jax", "direct_numpy", "direct_numba"], "ok"),
        "torch": "skipped",
    }


@pytest.mark.slow
def test_backends_times_the_documented_file_and_writes_both_reports(shell):
    (shell.folder / "my graph.py").write_text("\n".join(examples("workloads/README.md")))
    reports = ["--json", "out/b.json", "--markdown", "out/b.md"]
    done = shell.call("backends", "3.1.2", "--workload", "my graph.py", *reports)
    [table] = json.loads((shell.folder / "out/b.json").read_bytes())["workloads"]
    rows = {row["implementation"]: row for row in table["rows"]}
    assert (done.returncode, table["workload"], table["best"]) == (
        0,
        "user.my_graph",
        "direct_numpy",
    )
    assert rows["torch"]["status"] == "skipped"
    for name in ("c", "numba", "jax"):
        assert rows[name]["unwrapped_seconds"] > 0
        assert rows[name]["ratio"] * rows["direct_numpy"]["seconds"] == pytest.approx(
            rows[name]["seconds"]
        )
    assert "loses to" in done.stdout
    assert "| user.my_graph |" in (shell.folder / "out/b.md").read_text()


def test_a_file_gets_the_same_guards(shell):
    (shell.folder / "w.py").write_text(GOOD + "keeps = {'Scan'}\n")
    done = shell.call("check", "3.1.2", "--workload", "w.py", "--backend", "c", "--json", "c.json")
    [result] = json.loads((shell.folder / "c.json").read_bytes())["results"]
    assert (done.returncode, result["benchmark"], result["status"]) == (
        1,
        "user.w.time_c",
        "broken",
    )
    assert "Scan was rewritten away" in result["reason"]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (GOOD.replace("build():", "build(:"), "line 4: SyntaxError"),
        (GOOD.replace("pt.exp", "pt.oops"), "line 6: AttributeError"),
        (GOOD.replace("numpy", "nompy"), "line 1: ModuleNotFoundError"),
        (GOOD.replace("build", "make"), "line 1: there is no build()"),
        (GOOD.replace(", [np.zeros(1000)]", ""), "line 4: build() must return three things"),
        (GOOD.replace("(1000)", "((2, 2))"), "line 4: build() returns a value that its input"),
        (
            GOOD.replace("zeros", "random.default_rng().random"),
            "line 4: build() gives other values",
        ),
        (GOOD + "skips = {'cuda': 'no'}", "line 7: skips must map"),
        (GOOD + "direct_numpy = np.cos", "line 7: direct_numpy does not do what the graph does"),
        (GOOD + "def direct_numpy(x):\n    return np.exp(x, dtype='f')", "line 7: direct_numpy"),
        (GOOD + "def direct_numpy(x):\n    return x.oops", "line 8: AttributeError"),
        (GOOD + "direct_jax = np.exp", "line 7: direct_jax does not do"),
        (GOOD.replace("pt.exp(x)", "x - x"), "line 4: build() returns a graph whose answer does"),
        (GOOD.replace("pt.exp(x)", "x[2000]"), "line 4: build() returns a graph that PyTensor's"),
        (GOOD.replace("pt.exp(x)", "x + pt.vector()"), "line 4: build() returns a graph that"),
        (GOOD.replace("(1000)]", "(9)], {x: x}"), "line 4: build() updates a variable that is not"),
        ("# /// script\n# dependencies = 3\n# ///\n" + GOOD, "line 1: the script's metadata"),
    ],
    ids=lambda text: text[:24],
)
def test_an_error_in_the_file_is_reported_once_with_its_line(shell, source, complaint):
    (shell.folder / "w.py").write_text(source)
    done = shell.call("check", "3.1.2", "--workload", "w.py")
    assert done.returncode == 2
    assert done.output.count(f"w.py, {complaint}") == 1


@pytest.mark.slow
def test_a_file_gets_the_packages_that_it_names_and_no_other_file_does(shell):
    def with_package(name):
        return f'# /// script\n# dependencies = ["{name}", "numpy"]\n# ///\nimport tabulate\n{GOOD}'

    def checked(source):
        (shell.folder / "w.py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
        return shell.call("check", "3.1.2", "--workload", "w.py", "--backend", "jax")

    assert checked(with_package("tabulate>=0.9")).returncode == 0
    lacking, unknown = checked(f"import tabulate\n{GOOD}"), checked(with_package("tabulate==0.0.7"))
    assert lacking.returncode == 2 and "name it in the script's metadata" in lacking.stderr
    assert unknown.returncode == 2 and "could not install tabulate==0.0.7" in unknown.stderr


def test_a_file_that_fails_only_on_the_head_is_broken_and_on_both_is_at_fault(shell):
    for version, code in (("3.1.1", 1), ("0", 2)):
        picky = f"import pytensor\nassert pytensor.__version__ == {version!r}\n"
        (shell.folder / "w.py").write_text(GOOD + picky)
        done = shell.call("compare", "3.1.1", "3.1.2", "--workload", "w.py", "--backend", "jax")
        assert done.returncode == code and "line 8: AssertionError" in done.output


def test_a_files_history_survives_comments_and_layout_but_not_a_change_of_work(
    on_release, tmp_path
):
    def version(folder, source, release="3.1.2"):
        path = tmp_path / folder / "w.py"
        path.parent.mkdir()
        path.write_bytes(source.encode())
        return Selection(patterns=["user.w.time_c"]).of(on_release(release, (), [path]))[0].version

    tidied = '\ufeff"""Why."""\n# A note.\n' + GOOD.replace('"x"', "\n'x'") + "skips = {'jax': 'a'}"
    first = version("first", GOOD)
    assert version("tidied", tidied.replace("\n", "\r\n")) == first
    assert version("other python", GOOD, "2.26.4") == first
    assert version("changed", GOOD.replace("1000", "1001")) != first
