"""A clone's own tests through each command. A slowdown is hundredfold, the threshold twofold."""

import json

import pytest

from pytensor_bench.store import records
from scripts.signature_trial.editing import Edit, append, begin
from scripts.upstream import Upstream

pytestmark = pytest.mark.slow

FILE = "tests/benchmarks/test_calls.py"
TESTS = {
    "tests/__init__.py": "",
    "tests/benchmarks/__init__.py": "",
    "tests/helpers.py": """
import pytensor, pytensor.tensor as pt

def doubled(mode, **options):
    return pytensor.function([x := pt.vector("x")], 2 * x, mode=mode, **options)
""",
    FILE: """
import subprocess, sys
import numpy as np, pytensor, pytensor.tensor as pt, pytest
from pytensor.graph.rewriting.utils import rewrite_graph
from tests.helpers import doubled

@pytest.mark.parametrize("trusts", [False, True], ids=["filtered", "trusted"])
def test_call(benchmark, trusts):
    function = doubled("CVM", trust_input=trusts)
    np.testing.assert_allclose(function(np.ones(3)), 2)
    assert benchmark(function, np.ones(3)).sum() == 6

def test_kernel(benchmark):
    kernel = doubled("NUMBA").vm.jit_fn
    benchmark(kernel, np.ones(3))

def test_needs_true_results(benchmark):
    function = doubled("CVM", trust_input=True)
    benchmark(function, np.ones(6 // int(function(np.ones(1))[0])))

def test_after_a_scan(benchmark):
    sums, _ = pytensor.scan(lambda x: x + 1, outputs_info=[start := pt.scalar()], n_steps=3)
    assert sums.eval({start: 0}, mode="CVM")[-1] == 3
    benchmark(pytensor.function([start], sums, mode="CVM", trust_input=True), np.array(0.0))

def test_after_an_eval(benchmark):
    terms = [pt.scalar(name) for name in "abcdefgh"]
    pt.stack(terms).eval(dict.fromkeys(terms, 1.0), mode="FAST_COMPILE")
    benchmark(doubled("CVM", trust_input=True), np.ones(3))

def test_jax(benchmark):
    function = doubled("JAX", trust_input=True)
    benchmark(lambda: function(np.ones(3)).block_until_ready())

def test_rewriting(benchmark):
    benchmark(rewrite_graph, pt.vector() * 1, clone=True)

def test_process(benchmark):
    benchmark.pedantic(subprocess.call, [[sys.executable, "-c", ""]], rounds=3)

def test_skip(benchmark):
    pytest.skip("redundant")
""",
}
NEW_TEST = "\ndef test_feature(benchmark):\n    benchmark(pt.feature)\n"
SLOW = begin("tensor/type.py", "TensorType.filter", "__import__('time').sleep(0.003)")
FILTERED, TRUSTED = (
    f"pytest.test_calls.test_call.track_time('{each}')" for each in ("filtered", "trusted")
)
FEATURE = "pytest.test_calls.test_feature.track_time"
TWOFOLD = ("--threshold", "100%")


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Upstream(tmp_path_factory.mktemp("upstream") / "pytensor")
    repo.release("3.1.1")
    for name, text in TESTS.items():
        (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.path / name).write_text(text)
    repo.commits = [repo.commit("Add benchmarks")]
    for edit in (
        Edit("Slow", "", SLOW),
        Edit("Feature", "", append("tensor/__init__.py", "def feature(): return 1")),
        Edit("Its test", "", append(f"../{FILE}", NEW_TEST)),
    ):
        repo.commits.append(edit.commits(repo, repo.commits[-1])[1])
    repo.git("checkout", "-B", "main")
    return repo


@pytest.fixture
def shell(new_shell, repo):
    return new_shell(str(repo.path))


def track(shell, setting):
    config = shell.folder / "asv.conf.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"pytest": setting}))


def test_the_table_has_before_after_a_new_test_and_the_machine(shell):
    table = shell.folder / "table.md"
    tests = "--pytest", f"{FILE}::test_call", "--pytest", f"{FILE}::test_feature"
    done = shell.report("compare", "main~3", "main", *tests, *TWOFOLD, "--markdown", table)
    rows = done.rows
    assert done.returncode == 1 and len(rows) == 3
    assert (rows[FILTERED]["verdict"], rows[FEATURE]["verdict"]) == ("slower", "new")
    assert rows[FEATURE]["head_value"] > 0 and rows[FEATURE]["base_value"] is None
    assert "has no attribute 'feature'" in rows[FEATURE]["reason"]
    text = table.read_text()
    assert "trusted" in text and "<details>" not in text
    assert f"{done.data['machine']['num_cpu']} cores" in text


def test_a_new_test_alone_is_no_failure_and_an_older_copy_lacks_it(shell):
    feature = "--pytest", f"{FILE}::test_feature"
    assert shell.bench("compare", "main~3", "main", *feature).returncode == 0
    older = shell.bench("list", "main", "--pytest", FILE, "--tests-from", "main~1").stdout
    assert FILTERED in older and FEATURE not in older
    done = shell.bench("bisect", "main~3..main", *feature)
    assert done.returncode == 2 and "can't run on main~3" in " ".join(done.stderr.split())


def test_a_work_tree_runs_its_uncommitted_tests_on_the_labelled_revision(shell, repo, tmp_path):
    tree = tmp_path / "tree"
    repo.git("clone", str(repo.path), str(tree))
    (tree / "tests/test_own.py").write_text(
        "import pytensor.tensor as pt\ndef test_old(benchmark):\n"
        "    assert not benchmark(hasattr, pt, 'feature')\n"
    )
    before = sorted(tree.rglob("*"))
    assert shell.bench("check", "main~3", "--pytest", tree / "tests/test_own.py").returncode == 0
    assert shell.bench("check", tree, "--pytest", "tests/test_own.py").returncode == 1
    assert sorted(tree.rglob("*")) == before


def test_a_signature_holds_what_the_timed_call_runs(shell):
    def differing(base, head):
        rows = shell.report("affected", base, head, "--pytest", "tests/benchmarks").rows
        return {
            name.removeprefix("pytest.test_calls.").replace(".track_time", ""): row["differs"]
            for name, row in rows.items()
            if row["differs"]
        }

    assert differing("main~3", "main~2") == {
        "test_call('filtered')": ["runtime"],
        "test_after_a_scan": ["runtime"],
        "test_rewriting": ["compiler"],
        "test_process": ["unknown"],
    }
    assert differing("main~2", "main~1").keys() == {"test_rewriting", "test_process"}


def test_affected_takes_a_clones_tests_and_always_times_those_that_are_added(shell):
    done = shell.report("compare", "main~1", "main", "--affected", "--threshold", "1000%")
    rows = done.rows
    assert done.returncode == 0 and len(rows) > 600
    assert [name for name, row in rows.items() if row["samples"]] == [FEATURE]
    assert rows[FILTERED]["verdict"] == "identical"
    for name, row in rows.items():
        assert ("--pytest tests/benchmarks" in row["command"]) == name.startswith("pytest.")
    narrowed = shell.report("compare", "main~1", "main", "--affected", "--suite", "quick")
    assert FEATURE not in narrowed.rows


def test_bisect_names_the_commit_and_explains_it(shell, repo):
    done = shell.report("bisect", "main~3..main", "--pytest", f"{FILE}::test_call", *TWOFOLD)
    [change] = done.data["changes"]
    assert (change["benchmark"], change["after"]) == (FILTERED, repo.commits[1])
    assert "time.sleep" in " ".join(change["leads"])


def test_explain_shows_a_tests_graph(shell):
    test = "--pytest", f"{FILE}::test_call[filtered]"
    done = shell.report("explain", "main~3", "main", *test, *TWOFOLD)
    assert done.data["verdict"] == "slower" and "Mul" in " ".join(done.data["head"]["graph"])


def test_one_setting_gives_stock_asv_the_tests(shell, repo):
    track(shell, {"revision": repo.commits[3]})
    assert shell.asv("run", "-b", "test_call\\.", "main~1^!").returncode == 0
    found = shell.asv("find", "main~3..main", "test_call.track_time\\(.filtered")
    assert f"Greatest regression found: {repo.commits[1][:8]}" in found.output
    assert shell.asv("publish").returncode == 0
    listed = json.loads((shell.folder / "html/commits/regressions.json").read_bytes())
    assert [entry[0] for entry in listed["regressions"]] == [FILTERED]


def test_a_test_is_not_broken_before_it_can_run_and_an_edit_starts_a_new_line(shell, repo):
    def stored():
        found = records.read_all(shell.folder / "results/commits")
        return {each.commit: each.readings for each in found}

    track(shell, {"revision": repo.commits[3], "paths": [f"{FILE}::test_feature"]})
    done = shell.report("run", "main~2", "main~1", "-b", "test_feature")
    assert (done.returncode, done.data["changes"]) == (0, [])
    statuses = [stored()[commit][FEATURE].outcome.status for commit in repo.commits[1:3]]
    assert statuses == ["broken", "ok"]

    (shell.folder / "test_calls.py").write_text(f"import pytensor.tensor as pt\n{NEW_TEST}")
    track(shell, {"paths": ["test_calls.py"]})
    before = stored()[repo.commits[2]][FEATURE]
    assert shell.bench("run", "main~1", "-b", "test_feature").returncode == 0
    assert stored()[repo.commits[2]][FEATURE] == before
    (shell.folder / "test_calls.py").write_text("def test_feature(benchmark): benchmark(int)")
    assert shell.bench("run", "main~1", "-b", "test_feature").returncode == 0
    assert stored()[repo.commits[2]][FEATURE].version != before.version


def test_watch_raises_an_alert_whose_command_names_the_tests(shell, repo):
    track(shell, {"revision": repo.commits[0], "paths": [f"{FILE}::test_call"]})
    options = "--affected", "-b", "^pytest", *TWOFOLD
    assert shell.bench("watch", "main~3", *options).returncode == 0
    done = shell.report("watch", "main", *options)
    assert done.data["opened"] == [repo.commits[1]]
    assert f"--tests-from {repo.commits[0]}" in done.data["alerts"][0]["body"]


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [("main", 'The config\'s "pytest"'), ({"revision": "main~4"}, "no tests/benchmarks in main~4")],
)
def test_a_bad_setting_gets_one_error(shell, setting, complaint):
    track(shell, setting)
    done = shell.bench("run", "main", "-b", "pytest")
    assert done.returncode == 2 and complaint in " ".join(done.stderr.split())
