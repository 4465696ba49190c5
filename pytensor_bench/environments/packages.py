"""The layers of a user's graph: PyMC, and the packages that a workload file names."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from pytensor_bench.environments.eras import read_toml
from pytensor_bench.environments.layers import _install, _locked
from pytensor_bench.environments.stacks import INDEX_ADVICE, Stack, resolve
from pytensor_bench.system import bundle, cache, console
from pytensor_bench.system.errors import UnavailableError

# The revision and the choice of PyMC decide these, and torch has a layer of its own.
_OURS = ("pytensor", "pymc", "torch")
# PyMC's own PyTensor, which pip insists on resolving, may want other versions of these.
_LOOSE = ("numba", "llvmlite", "filelock", "setuptools")


def pymc_settings() -> dict[str, Any]:
    return read_toml(bundle.ENVS / "pymc.toml")


def pymc_folders(stack: Stack, version: str) -> tuple[Path, Path]:
    """PyMC itself, and its dependencies."""

    def build(pins: Sequence[str], what: str, folder: Path) -> None:
        console.note(f"Installing {what} for {stack.era.name} (once)")
        _install(stack, folder, ["--no-deps", *pins], f"pip could not install {what}. {advice}")

    advice, locked = f"Check the version. {INDEX_ADVICE}", _pymc_lock(stack, version)
    own = functools.partial(build, [f"pymc=={version}"], f"PyMC {version}")
    rest = functools.partial(build, locked, "PyMC's dependencies")
    return (
        cache.entry("packages", f"pymc-{cache.digest(stack.era.python, version)}", own),
        cache.entry("packages", f"for-pymc-{cache.digest(stack.era.python, *locked)}", rest),
    )


def named_folder(stack: Stack, requirements: Sequence[str], pymc: str | None) -> Path:
    """What the era and PyMC lack of them. They keep the versions that they first got."""
    locked = [*stack.era.lock, *(_pymc_lock(stack, pymc) if pymc else ())]
    present = {*map(_name, locked), *_OURS}
    wanted = [text for text in requirements if _name(text) not in present]
    fixed = [pin for pin in locked if not (pymc and _name(pin) in _LOOSE)]
    fixed += [f"pymc=={pymc}"] if pymc else []

    def build(folder: Path) -> None:
        (folder / "site").mkdir()
        if not wanted:
            return
        console.note(f"Installing {', '.join(wanted)} for {stack.era.name} (once)")
        failure = (
            f"pip could not install {', '.join(wanted)} beside the packages of {stack.era.name}. "
            "Check the name and the version."
        )
        try:
            pins = resolve(stack.era.python, [*wanted, *fixed])
        except UnavailableError:
            raise UnavailableError(failure) from None
        if new := [pin for pin in pins if _name(pin) not in present]:
            _install(stack, folder, ["--no-deps", *new], failure)

    return cache.entry(
        "packages", f"named-{cache.digest(stack.era.python, *wanted, *fixed)}", build
    )


def _pymc_lock(stack: Stack, version: str) -> tuple[str, ...]:
    major = min(Version(version).major, max(map(int, pymc_settings()["majors"])))
    if locked := _locked(stack, f"pymc{major}"):
        return locked
    raise UnavailableError(f"PyMC {version} does not run on the packages of {stack.era.name}.")


def _name(requirement: str) -> str:
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:
        raise UnavailableError(
            f"{requirement} is not a requirement. Write it as pip does: pandas>=2."
        ) from None
