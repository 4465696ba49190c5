"""Noticing a clone that lacks the newer release tags, and so puts a commit in the wrong era."""

import functools
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from pytensor_bench.environments import eras
from pytensor_bench.environments.eras import Era
from pytensor_bench.revisions import git
from pytensor_bench.revisions.revision import _FETCH_TAGS, Commit, Folder, Revision
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError

# From 2.26.0 to 3.3.0, no two of upstream's releases are more than 161 commits apart.
MOST_COMMITS_IN_A_RELEASE = 300


@functools.lru_cache(maxsize=256)
def check(revision: Revision, era: Era) -> None:
    """Refuse a revision that needs a later era's NumPy, and warn of one far from any tag."""
    if not isinstance(revision, Commit | Folder):
        return
    clone = revision.repo if isinstance(revision, Commit) else revision.path
    place = f"The newest release tag behind {revision.label} is {revision.version.public}"
    advice = f"The later tags are missing: run `{_FETCH_TAGS}` in {clone}."
    later = [each for each in eras.all_eras() if each.first > era.first]
    need = _numpy_requirement(revision) if later else None
    if need and not _is_met(need, era) and any(_is_met(need, each) for each in later):
        raise UnavailableError(f"{place}, yet it needs {need}, as only later releases do. {advice}")
    if distance(revision) > MOST_COMMITS_IN_A_RELEASE:
        _warn(revision.version.public, clone)


def distance(revision: Revision) -> int:
    """In commits, from the last release tag."""
    return int((revision.version.local or "0").partition(".")[0])


@functools.cache
def _warn(tag: str, clone: Path) -> None:
    console.note(
        f"warning: {clone} has no release tag for hundreds of commits after {tag}, so labels and "
        f"declared skips may be wrong. Run `{_FETCH_TAGS}` there."
    )


def _numpy_requirement(revision: Commit | Folder) -> Requirement | None:
    try:
        if isinstance(revision, Commit):
            content = git.output(revision.repo, "show", f"{revision.identity}:pyproject.toml")
        else:
            content = (revision.path / "pyproject.toml").read_bytes()
        declared = tomllib.loads(content.decode("utf-8-sig"))["project"]["dependencies"]
        return next((each for each in map(Requirement, declared) if each.name == "numpy"), None)
    except (git.GitError, OSError, KeyError, ValueError):
        # Such a revision runs, or fails, on the era that its tags give.
        return None


def _is_met(need: Requirement, era: Era) -> bool:
    pin = era.pinned(need.name)
    return pin is not None and pin in need.specifier
