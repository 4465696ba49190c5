"""Finding or fetching a Python that can build PyTensor's C modules."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pytensor_bench.system import cache, console, programs
from pytensor_bench.system.errors import UnavailableError

_PROBE = """
import os, sys, sysconfig
assert sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
assert os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
print("%d.%d" % sys.version_info[:2], os.path.realpath(sys.executable))
"""


def _present(version: str) -> Path | None:
    return next(filter(None, (_usable(each, version) for each in _installed(version))), None)


def find(version: str) -> Path:
    """Try PATH, pyenv, a runner's tools and uv, and then have uv or micromamba fetch one."""
    if python := _present(version):
        return python
    failures = ""
    for tool, fetch in (("uv", _fetch_with_uv), ("micromamba", _fetch_with_micromamba)):
        if shutil.which(tool):
            try:
                if python := _usable(fetch(version), version):
                    return python
            except UnavailableError as error:
                failures += f" {error}"
    raise _not_found(version, failures)


def _not_found(version: str, failures: str = "") -> UnavailableError:
    return UnavailableError(
        f"Python {version} with its C headers was not found. Install it (pyenv install {version}, "
        f"or apt install python{version}-dev), or put uv or micromamba on PATH to have it "
        f"fetched.{failures}"
    )


def create_conda_prefix(prefix: Path, packages: list[str], failure: str) -> None:
    command = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"]
    programs.run([*command, "--prefix", prefix, *packages], failure, error=UnavailableError)


def _installed(version: str) -> Iterator[Path]:
    name = f"python{version}"
    yield Path(sys.executable)
    yield from (Path(folder) / name for folder in os.get_exec_path())
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/{name}"), reverse=True)
    # GitHub's runners hold every supported Python here, and only one of them is on PATH.
    if tools := os.environ.get("RUNNER_TOOL_CACHE"):
        yield from sorted(Path(tools).glob(f"Python/{version}.*/*/bin/{name}"), reverse=True)
    if found := _output(["uv", "python", "find", "--no-project", "--system", version]):
        yield Path(found)


def _usable(candidate: Path, version: str) -> Path | None:
    # An inactive pyenv shim exists and is executable, but fails here.
    found, _, executable = _output([str(candidate), "-I", "-c", _PROBE]).partition(" ")
    return Path(executable) if found == version else None


def _output(command: list[str]) -> str:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def _fetch_with_uv(version: str) -> Path:
    def install(folder: Path) -> None:
        console.note(f"Fetching Python {version} with uv")
        programs.run(
            ["uv", "python", "install", "--no-bin", "--install-dir", folder, version],
            "uv could not fetch it.",
            error=UnavailableError,
        )

    folder = cache.entry("pythons", f"uv-{version}", install)
    return next(folder.glob(f"*/bin/python{version}"), folder)


def _fetch_with_micromamba(version: str) -> Path:
    def install(folder: Path) -> None:
        console.note(f"Fetching Python {version} with micromamba")
        create_conda_prefix(
            folder / "prefix", [f"python={version}"], "micromamba could not fetch it."
        )

    return cache.entry("pythons", f"conda-{version}", install) / "prefix" / "bin" / "python"
