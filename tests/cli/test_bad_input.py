import json
import shutil

import pytest

from pytensor_bench.system import bundle


@pytest.fixture(scope="module")
def shell(new_shell):
    return new_shell()


def assert_refused(shell, done, *phrases):
    errors = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
    assert (done.returncode, len(errors), done.stdout) == (2, 1, "")
    assert all(phrase in errors[0] for phrase in phrases)
    assert not (shell.folder / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ("run 9.9.9", ["9.9.9 is not a release", "from 2.26.0"]),
        ("run 3.1", ["3.1 is not a release"]),
        ("run 2.20.0", ["too old", "2.26.0"]),
        ("check 2.20.0", ["too old"]),
        ("run 3.1.2..3.0.7", ["reversed", "3.0.7..3.1.2"]),
        ("run 3.1.2..3.1.2", ["is empty"]),
        ("check 3.1.1..3.1.2", ["is a range"]),
        ("run 3.1.2 -b nothing", ["No benchmark matches -b nothing", "list"]),
        ("backends 3.1.2 -b Import", ["Life-cycle"]),
        ("run 3.1.2 -b (", ["not a regular expression"]),
        ("run --steps 0", ["above 0"]),
        ("run .", ["is a folder", "check"]),
        ("check .", ["not a PyTensor work tree"]),
        ("run main --repo nowhere", ["not a git repository"]),
        ("run main", ["Could not reach", "release history", "local clone"]),
        ("check --workload nothing.py", ["no workload file"]),
        ("check --json asv.conf.json/x", ["can't be written"]),
        ("publish", ["no results yet"]),
        ("init . --repo nowhere", ["not a git repository"]),
        ("init asv.conf.json", ["Could not write"]),
        ("compare 3.1.1", ["HEAD", "--help"]),
        ("compare 3.1.1..3.1.2 3.1.2", ["is a range"]),
        ("compare 3.1.1 3.1.2 --threshold 0", ["percentage above 0"]),
        ("compare 3.1.1 3.1.2 --threshold 0.5", ["0.5% or 50%"]),
        ("compare 3.1.1 3.1.2 --budget soon", ["such as 90s"]),
        ("compare 3.1.1 3.1.2 --head-with=--pre", ["not a requirement"]),
        ("compare 3.1.1 3.1.2 --head-with pytensor==3.0.0", ["would hide the revision"]),
        ("compare 3.1.1 3.1.2 --head-with torch>2", ["one exact version"]),
        ("bisect 3.1.2 -b Exp", ["GOOD..BAD"]),
        ("bisect 3.1.2..3.1.1 -b Exp", ["reversed"]),
        ("bisect 3.1.1..3.1.2 -b Exp.time_direct_numpy", ["holds no PyTensor"]),
        ("explain 3.1.1 3.1.2", ["one benchmark"]),
        ("explain 3.1.1 3.1.2 -b kernels", ["Narrow -b"]),
        ("run 3.1.2 -b ArrayFunction", ["--library numpy"]),
        ("run 1.0.0 --library numpy", ["NumPy 1.0.0 is too old"]),
        ("dispatch -b Fibonacci", ["No dispatch benchmark"]),
        ("watch --shard 0/3", ["counted from 1"]),
        ("watch --shard 1/999", ["at most 256"]),
        ("merge nowhere", ["nothing to merge"]),
        ("pull nowhere", ["Could not read the branch"]),
        ("issues ../x", ["OWNER/NAME"]),
        ("cache --clear results", ["no part results"]),
        ("frobnicate", ["invalid choice"]),
    ],
)
def test_bad_input_gets_one_error_with_its_cause(shell, arguments, phrases):
    assert_refused(shell, shell.call(*arguments.split()), *phrases)


def test_without_a_compiler_the_error_says_to_install_one(shell, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    assert_refused(shell, shell.bench("run", "3.1.2", PATH=str(tmp_path)), "g++", "Install it")


def test_without_an_index_the_error_says_so(shell, tmp_path):
    no_index = {
        "PYTENSOR_BENCH_CACHE": str(tmp_path / "cache"),
        "PIP_INDEX_URL": (tmp_path / "no index").as_uri(),
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_EXTRA_INDEX_URL": "",
        "PIP_FIND_LINKS": "",
    }
    assert_refused(shell, shell.bench("run", "3.1.2", **no_index), "index-url")


def test_stock_asv_names_the_other_two_ways_when_upstream_is_out_of_reach(shell):
    done = shell.asv("run", "main^!")
    assert done.returncode != 0
    assert "Traceback" not in done.output
    assert all(way in done.output for way in ("asv.releases.json", "--repo PATH"))


def test_stock_asv_explains_an_unknown_revision(new_shell):
    done = new_shell().asv("run", "--config", "asv.releases.json", "rel-3.1.1..rel-9.9.9")
    assert done.returncode != 0
    assert "rel-9.9.9 is not a release" in done.output
    assert "Traceback" not in done.output


def test_init_never_replaces_a_config_that_was_edited(new_shell):
    shell = new_shell()
    config = shell.folder / "asv.conf.json"
    assert shell.bench("init", ".").returncode == 0
    edited = "// Mine.\n" + (bundle.ROOT / "asv.conf.json").read_text()
    config.write_text(edited)
    assert shell.bench("init", ".").returncode == 0
    assert_refused(shell, shell.call("init", ".", "--repo", "."), "not a git repository")
    assert config.read_text() == edited


@pytest.mark.parametrize(
    "setting",
    [
        {"results_dir": None},
        {"html_dir": ""},
        {"show_commit_url": None},
        {"branches": "main"},
        {"repo": 5},
        {"regressions_thresholds": 0.1},
    ],
    ids=str,
)
def test_a_setting_of_the_wrong_kind_gets_one_error_that_names_it(new_shell, setting):
    shell, [name] = new_shell(), setting
    config = shell.folder / "asv.releases.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | setting))
    assert_refused(shell, shell.call("run", "3.1.2"), config.name, f'"{name}" is wrong', "Write it")
    stock = shell.asv("publish", "--config", config.name)
    assert (stock.returncode, f'"{name}" is wrong' in stock.output) == (2, True)
