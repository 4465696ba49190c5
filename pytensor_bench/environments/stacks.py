"""An era made real: a virtual environment with its locked packages, and without PyTensor."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pytensor_bench.environments import interpreters
from pytensor_bench.environments.eras import Era, common_settings, read_lock
from pytensor_bench.system import cache, console, platforms, programs
from pytensor_bench.system.errors import BenchError, UnavailableError

INDEX_ADVICE = "Check the network and pip's index-url."


@dataclass(frozen=True)
class Stack:
    era: Era
    folder: Path
    # Stacks with the same name for this can share what has been compiled for either.
    binary_interface: str
    # The user's choice of versions for packages that belong to a layer.
    layer_requirements: tuple[str, ...] = ()

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"


def ensure_stack(era: Era) -> Stack:
    if not era.lock:
        era = replace(era, lock=_lock_on_first_use(era))

    def build(folder: Path) -> None:
        python = interpreters.find(era.python)
        console.note(f"Building the {era.name} environment on {python} (once; about 200 MB)")
        create_virtualenv(python, folder)
        # The other eras may still have builds.
        lack = platforms.why_no_builds()
        pip_install(
            folder / "bin" / "python",
            ["--no-deps", *era.lock],
            f"pip could not install the {era.name} environment. {lack or INDEX_ADVICE}",
            UnavailableError if lack else BenchError,
        )

    key = f"{era.name}-{cache.digest(era.python, *era.lock)}"
    # The interpreter that it links to may have been uninstalled since.
    folder = cache.entry("stacks", key, build, lambda folder: (folder / "bin/python").exists())
    return Stack(era, folder, folder.name)


def create_virtualenv(python: Path, folder: Path) -> None:
    programs.run(
        [sys.executable, "-m", "virtualenv", "--no-periodic-update", "--python", python, folder],
        f"virtualenv could not make an environment from {python}.",
        env=_installer_environment(),
    )


def pip_install(
    python: Path,
    arguments: Sequence[str | Path],
    failure: str,
    error: type[BenchError] = BenchError,
) -> str:
    _share_pip_settings(python.parents[1])
    # Python compiles the few modules that are used on their first import.
    command: list[str | Path] = [
        python,
        "-m",
        "pip",
        "install",
        "--no-input",
        "--no-compile",
        "--no-user",
    ]
    return programs.run([*command, *arguments], failure, error=error, env=_installer_environment())


def resolve(python_version: str, requirements: Sequence[str]) -> tuple[str, ...]:
    """The pins that pip chooses for these requirements today."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        create_virtualenv(interpreters.find(python_version), folder)
        report = folder / "report.json"
        pip_install(
            folder / "bin" / "python",
            [
                "--dry-run",
                "--ignore-installed",
                "--prefer-binary",
                "--report",
                report,
                *requirements,
            ],
            f"pip found no set of packages for Python {python_version}.",
            UnavailableError,
        )
        packages = [item["metadata"] for item in json.loads(report.read_bytes())["install"]]
    return tuple(sorted(f"{canonicalize_name(p['name'])}=={p['version']}" for p in packages))


def _lock_on_first_use(era: Era) -> tuple[str, ...]:
    def build(folder: Path) -> None:
        console.note(
            f"No lock in envs/ fits this revision. Resolving an environment for it, {era.name}."
        )
        try:
            pins = resolve(era.python, era.requirements)
        except UnavailableError:
            pins = resolve(era.python, _loosened(era.requirements))
        (folder / "lock").write_text("\n".join(pins), encoding="utf-8")

    return read_lock(
        cache.entry("locks", cache.digest(era.python, *era.requirements), build) / "lock"
    )


def _loosened(requirements: Sequence[str]) -> list[str]:
    """Let the era's own pins rise, since a newer NumPy may need a newer Numba."""
    fixed = common_settings()["requirements"]
    return [
        text if text in fixed or Requirement(text).marker else text.replace("==", ">=")
        for text in requirements
    ]


def _share_pip_settings(environment: Path) -> None:
    """An era's pip reads every file that ours does, but the one in our own environment."""
    own, link = Path(sys.prefix, "pip.conf"), environment / "pip.conf"
    if link.resolve() != own.resolve():
        link.unlink(missing_ok=True)
        # Another process may be doing the same.
        with contextlib.suppress(FileExistsError):
            link.symlink_to(own)


def _installer_environment() -> dict[str, str]:
    """Keep pip's settings for where packages come from, but not for where they go."""
    ignored = ("PYTHON", "VIRTUALENV_", "PIP_TARGET", "PIP_PREFIX")
    return {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
