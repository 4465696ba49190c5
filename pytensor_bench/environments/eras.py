"""Which Python and which packages a revision runs on. The facts are in envs/."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from pytensor_bench.system import bundle
from pytensor_bench.system.errors import UnbuildableError


@dataclass(frozen=True)
class Era:
    name: str
    first: Version
    # The newest release known to run on it.
    last: Version
    python: str
    # What the lock is made from.
    requirements: tuple[str, ...]
    # Every package at one version, or nothing if pip has yet to resolve the requirements.
    lock: tuple[str, ...]

    def pinned(self, package: str) -> str | None:
        pins = dict(pin.split("==") for pin in self.lock)
        return pins.get(canonicalize_name(package))


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def read_lock(path: Path) -> tuple[str, ...]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return tuple(line for line in lines if line and not line.startswith("#"))


def common_settings() -> dict[str, Any]:
    return read_toml(bundle.ENVS / "common.toml")


def all_eras() -> list[Era]:
    """PyTensor's, oldest first."""
    shared = common_settings()["requirements"]
    eras = [_read_era(path, shared) for path in bundle.ENVS.glob("*/era.toml")]
    return sorted(eras, key=lambda era: era.first)


def of_libraries() -> Era:
    """Where the benchmarks of the libraries underneath PyTensor run."""
    return _read_era(bundle.ENVS / "libraries" / "stack.toml", [])


def _read_era(path: Path, shared: list[str]) -> Era:
    settings = read_toml(path)
    return Era(
        name=path.parent.name,
        first=Version(settings.get("first", "0")),
        last=Version(settings.get("last", "0")),
        python=settings["python"],
        requirements=(*settings["requirements"], *shared),
        lock=read_lock(path.with_name("requirements.lock")),
    )


def fitting(version: Version) -> list[Era]:
    """The eras that can run a revision. The first, the one closest to its time, is its own."""
    eras = all_eras()
    if version < eras[0].first:
        raise UnbuildableError(
            f"PyTensor {version} is too old: the oldest that can be measured is {eras[0].first}. "
            "If the commit is in fact newer, fetch upstream's tags."
        )
    inside = [era for era in eras if era.first <= version <= era.last]
    # Beyond the newest era, or between two.
    return inside or [next((era for era in eras if version < era.first), eras[-1])]


def shared_by(one: Version, other: Version) -> Era | None:
    return next((era for era in fitting(one) if era in fitting(other)), None)


def adapted(era: Era, project: dict[str, Any]) -> Era:
    """The era, changed as little as the [project] table of a later revision demands."""
    pythons = SpecifierSet(project.get("requires-python", ""))
    oldest = int(era.python.split(".")[1])
    allowed = (f"3.{minor}" for minor in range(oldest, oldest + 20) if f"3.{minor}.99" in pythons)
    python = next(allowed, era.python)
    declared = [Requirement(text) for text in project.get("dependencies", [])]
    unmet = [
        need
        for need in declared
        if (need.marker is None or need.marker.evaluate({"python_version": python}))
        and not ((pin := era.pinned(need.name)) and pin in need.specifier)
    ]
    if not unmet and python == era.python:
        return era
    freed = {canonicalize_name(need.name) for need in unmet}
    kept = [
        text for text in era.requirements if canonicalize_name(Requirement(text).name) not in freed
    ]
    requirements = (*kept, *map(str, unmet))
    return replace(
        era, name=f"{era.name}-adapted", python=python, requirements=requirements, lock=()
    )
