import sys
from pathlib import Path

import pytest

from pytensor_bench.environments import interpreters
from pytensor_bench.system.errors import UnavailableError

OWN = "{}.{}".format(*sys.version_info)
REAL = Path(sys.executable).resolve()


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    monkeypatch.setenv("PYTENSOR_BENCH_CACHE", str(tmp_path / "cache"))


def test_an_inactive_pyenv_shim_is_passed_over_for_the_real_one(tmp_path):
    script(tmp_path / f"bin/python{OWN}", "exit 127")
    script(tmp_path / f"pyenv/versions/{OWN}.1/bin/python{OWN}", f'exec "{REAL}" "$@"')
    assert interpreters.find(OWN) == REAL


def test_micromamba_fetches_one_from_conda_forge_alone(tmp_path):
    script(
        tmp_path / "bin/micromamba",
        f'echo "$@" > "{tmp_path}/asked";'
        f'/bin/mkdir -p "$7/bin"; /bin/ln -s "{REAL}" "$7/bin/python"',
    )
    assert interpreters.find(OWN) == REAL
    assert "--override-channels --channel conda-forge" in (tmp_path / "asked").read_text()


def test_without_one_the_error_says_how_to_get_it():
    with pytest.raises(UnavailableError, match=rf"pyenv install {OWN}.*uv or micromamba"):
        interpreters.find(OWN)


def test_a_hosted_runners_other_pythons_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNNER_TOOL_CACHE", str(tmp_path / "tools"))
    script(tmp_path / f"tools/Python/{OWN}.9/x64/bin/python{OWN}", f'exec "{REAL}" "$@"')
    assert interpreters.find(OWN) == REAL
