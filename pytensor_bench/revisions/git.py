"""The few things that are asked of git. None of them writes to a user's repository."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import without_addresses


class GitError(BenchError):
    pass


@dataclass(frozen=True)
class Facts:
    seconds: int
    parent: str
    author: str
    subject: str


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
        raise GitError(f"git {arguments[0]} failed in {repo}: {without_addresses(complaint)}")
    return done.stdout


def lines(repo: Path, *arguments: str) -> list[str]:
    return [line for line in output(repo, *arguments).decode(errors="replace").split("\n") if line]


def find_commit(repo: Path, name: str) -> str | None:
    try:
        return lines(repo, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")[0]
    except GitError:
        return None


def present(repo: Path, commits: Sequence[str]) -> list[str]:
    """Those of the hashes that the repository has. A rewritten branch loses some."""
    answers = output(repo, "cat-file", "--batch-check", stdin="\n".join(commits).encode())
    return [line.split()[0] for line in answers.decode().splitlines() if " commit " in line]


def facts(repo: Path, commits: Sequence[str]) -> dict[str, Facts]:
    layout = "--format=%H%x00%ct%x00%P%x00%an%x00%s"
    listing = output(
        repo, "rev-list", "--no-walk", "--stdin", layout, stdin="\n".join(commits).encode()
    )
    rows = (line.split("\0") for line in listing.decode(errors="replace").split("\n"))
    return {
        row[0]: Facts(int(row[1]), row[2].partition(" ")[0], row[3], row[4])
        for row in rows
        if row[4:]
    }


def first_parents(repo: Path, commits: Sequence[str]) -> dict[str, str | None]:
    """Of these commits and of all their ancestors, parents before children."""
    if not commits:
        return {}
    arguments = "rev-list", "--date-order", "--reverse", "--parents", "--stdin"
    listing = output(repo, *arguments, stdin="\n".join(commits).encode()).decode()
    rows = (line.split() for line in listing.splitlines())
    return {row[0]: row[1] if row[1:] else None for row in rows}


def tags(repo: Path) -> dict[str, str]:
    """The commit of each, the oldest tag first."""
    layout = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
    rows = map(str.split, lines(repo, "for-each-ref", "--sort=taggerdate", layout, "refs/tags"))
    return {row[0]: row[-1] for row in rows}


def remotes(repo: Path) -> list[str]:
    """Their addresses, origin's first."""
    rows = (line.rpartition(" (")[0].split("\t") for line in lines(repo, "remote", "--verbose"))
    return [row[-1] for row in sorted(rows, key=lambda row: row[0] != "origin")]


def is_ancestor(repo: Path, earlier: str, later: str) -> bool:
    return not lines(repo, "rev-list", "--max-count=1", earlier, f"^{later}", "--")


def is_shallow(repo: Path) -> bool:
    return lines(repo, "rev-parse", "--is-shallow-repository") == ["true"]


def is_repository(folder: Path) -> bool:
    """Whether the folder itself is one, not merely inside one."""
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or (folder / ".git").exists()
