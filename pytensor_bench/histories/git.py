"""The few things that are asked of git. None of them writes to a user's repository."""

import os
import subprocess
from pathlib import Path

from pytensor_bench.errors import BenchError


class GitError(BenchError):
    pass


def environment() -> dict[str, str]:
    """Never prompt, and ignore the repository that a calling git hook points at."""
    ignored = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DEFAULT_HASH")
    inherited = {name: value for name, value in os.environ.items() if name not in ignored}
    return inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


def output(repo: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", str(repo), *arguments],
            input=stdin,
            capture_output=True,
            env=environment(),
        )
    except FileNotFoundError:
        raise BenchError("git is not on PATH. Install it and run this again.") from None
    if done.returncode != 0:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git {arguments[0]} failed in {repo}: {complaint}")
    return done.stdout


def lines(repo: Path, *arguments: str) -> list[str]:
    return [line for line in output(repo, *arguments).decode(errors="replace").split("\n") if line]


def find_commit(repo: Path, name: str) -> str | None:
    try:
        return lines(repo, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")[0]
    except GitError:
        return None


def is_ancestor(repo: Path, earlier: str, later: str) -> bool:
    return not lines(repo, "rev-list", "--max-count=1", earlier, f"^{later}", "--")


def is_repository(folder: Path) -> bool:
    """Whether the folder itself is one, not merely inside one."""
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or (folder / ".git").exists()
