"""Bare repositories in the cache. None holds its remote's address, which can have a credential."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from pytensor_bench.revisions import git
from pytensor_bench.system import cache, contents, programs

_NAME = "mirror.git"


def ensure(key: str, make: Callable[[Path], None]) -> Path:
    """git rewrites its other files, so only those of its objects are listed."""
    folder = cache.entry("mirrors", key, lambda new: make(new / _NAME), _is_whole, is_listed=False)
    contents.record_added(folder / _NAME / "objects")
    return folder / _NAME


def clone(repo: Path, source: str, failure: str) -> None:
    # Not --mirror, which would fetch every pull request too.
    programs.run(["git", "clone", "--bare", "--", source, repo], failure, env=git.environment())
    _forget_address(repo)


def fetch(repo: Path, source: str, failure: str) -> None:
    _forget_address(repo)
    options = "--tags", "--force", "--no-write-fetch-head"
    command = [
        "git",
        "-C",
        str(repo),
        "fetch",
        *options,
        "--",
        source,
        "+refs/heads/*:refs/heads/*",
    ]
    programs.run(command, failure, env=git.environment())
    contents.record_added(repo / "objects")


def _forget_address(repo: Path) -> None:
    with contextlib.suppress(git.GitError):
        git.output(repo, "config", "--remove-section", "remote.origin")
    (repo / "FETCH_HEAD").unlink(missing_ok=True)


def _is_whole(folder: Path) -> bool:
    """Whether no object has changed, and git can read what every branch and tag points to."""
    if contents.has_damaged_additions(folder / _NAME / "objects"):
        return False
    try:
        return bool(git.lines(folder, f"--git-dir={_NAME}", "rev-list", "--no-walk", "--all", "--"))
    except git.GitError:
        return False
