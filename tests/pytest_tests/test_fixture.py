"""Real pytest, our fixture and real releases, on the tests in cases.py."""

import shutil
from pathlib import Path

import pytest

CONFTEST = """
import os

def pytest_sessionstart():
    os.environ["PYTENSOR_FLAGS"] = ",on_opt_error=raise,scan__allow_gc=True"
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
"""
PASSING = [
    "test_result('n=(3, 0.5)')",
    'test_result("it\'s [5]::x")',
    "TestPedantic.test_setup",
    "TestPedantic.test_iterations",
    "test_settings",
    "test_after_other_settings",
    *(f"test_jax_is_awaited('{shape}')" for shape in ("alone", "flat", "nested", "pedantic")),
]


@pytest.fixture(scope="module")
def shell(new_shell):
    shell = new_shell()
    (shell.folder / "mine").mkdir()
    shutil.copy(Path(__file__).with_name("cases.py"), shell.folder / "mine/test_cases.py")
    (shell.folder / "mine/conftest.py").write_text(CONFTEST)
    (shell.folder / "mine/pytest.ini").write_text("[pytest]\naddopts = --benchmark-skip -n 2\n")
    return shell


def by_test(done):
    return {
        row["benchmark"].removeprefix("pytest.test_cases.").replace(".track_time", ""): row
        for row in done.data["results"]
    }


@pytest.fixture(scope="module")
def checked(shell):
    done = shell.report("check", "3.1.2", "--pytest", "mine", "--timeout", "30")
    assert done.returncode == 1
    return by_test(done)


@pytest.mark.slow
def test_what_pytest_would_pass_is_ok(checked):
    assert sorted(name for name, row in checked.items() if row["status"] == "ok") == sorted(PASSING)
    assert "test_that_is_no_benchmark" not in checked


@pytest.mark.parametrize(
    ("test", "status", "reason"),
    [
        ("test_wrong", "broken", "AssertionError: assert 1 == 2"),
        ("test_raises", "broken", "test_cases.py, line "),
        ("test_times_nothing", "broken", "never called"),
        ("test_crashes", "broken", "Segmentation"),
        ("test_hangs", "broken", "timed out after 30 s"),
        ("test_expected_to_fail", "skipped", "expected to fail: not yet"),
        ("test_needs_a_package", "skipped", "mlx"),
    ],
)
@pytest.mark.slow
def test_a_test_that_gives_no_number_says_why_and_costs_only_itself(checked, test, status, reason):
    assert checked[test]["status"] == status and reason in checked[test]["reason"]


@pytest.mark.slow
def test_every_process_gets_the_same_draws_and_each_generator_its_own(shell, checked):
    alone = shell.report("check", "3.1.1", "--pytest", "mine/test_cases.py::test_draws")
    draws = by_test(alone)["test_draws"]["reason"]
    assert draws == checked["test_draws"]["reason"] and len(set(draws.split())) == 5


@pytest.mark.slow
def test_the_tests_hold_when_they_are_timed_and_a_new_default_backend_is_noted(shell):
    selected = "result|Pedantic|settings|awaited|wrong"
    arguments = "--pytest", "mine", "-b", selected, "--threshold", "1000%"
    done = shell.report("compare", "2.38.3", "3.1.2", *arguments)
    rows = by_test(done)
    assert sorted(name for name, row in rows.items() if row["samples"]) == sorted(PASSING)
    assert rows["test_wrong"]["statuses"] == ["broken", "broken"]
    assert len(rows["TestPedantic.test_iterations"]["samples"][0]["head"]) == 2
    assert "default backend is c on the base and numba on the head" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere"], "There is no nowhere in 3.1.2, or on disk"),
        (["mine/test_cases.py::test_none"], "There is no test test_none in mine/test_cases.py"),
        (["mine/test_cases.py::test_that_is_no_benchmark"], "no test that takes the `benchmark`"),
        (["bad/test_import.py"], "test_import.py, line 2: ModuleNotFoundError"),
        (["bad/test_syntax.py"], "test_syntax.py, line 1: SyntaxError"),
        (["bad/setup/test_cases.py"], "conftest.py, line 1: ZeroDivisionError"),
        (["mine", "--pytest", "bad/twin"], "Rename one"),
        (["mine", "--suite", "core"], "Leave --suite out"),
        (["mine", "--backend", "c"], "Select with -b"),
        (["mine", "--tests-from", "3.1.1"], "There is no mine in 3.1.1"),
    ],
)
def test_bad_input_gets_one_error(shell, arguments, complaint):
    for name, text in {
        "test_import.py": "import numpy\nimport not_there",
        "test_syntax.py": "def test(:",
        "setup/conftest.py": "1 / 0",
        "setup/test_cases.py": "",
        "twin/test_cases.py": "def test_wrong(benchmark): pass",
    }.items():
        (shell.folder / "bad" / name).parent.mkdir(parents=True, exist_ok=True)
        (shell.folder / "bad" / name).write_text(text)
    done = shell.call("list", "3.1.2", "--pytest", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("error:")) == (2, "", 1)
    assert complaint in " ".join(done.stderr.split())


def test_a_file_from_windows_is_listed_as_a_clean_one(shell):
    text = "\ufeff# é\r\ndef test_a(benchmark):\r\n    benchmark(int)\r\n"
    (shell.folder / "test saved.py").write_bytes(text.encode())
    done = shell.call("list", "3.1.2", "--pytest", "test saved.py")
    assert done.stdout == "pytest.test_saved.test_a.track_time\n"
