"""PyTensor's releases as a git repository, so that asv can walk them like any history.

A commit holds one file, the version. Authors and dates are fixed, so every machine arrives at
the same hashes, and the repository is only appended to.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from pytensor_bench import bundle
from pytensor_bench.histories import git
from pytensor_bench.histories.revisions import release_version
from pytensor_bench.index import Upload

BRANCH = "main"
# An empty first commit, so that `rel-2.26.0^..` is a range.
START = "refs/start"


@dataclass(frozen=True)
class _Placed:
    version: Version
    date: datetime
    parent: Version | None
    on_branch: bool


def known_uploads() -> list[Upload]:
    lines = (bundle.ENVS / "releases.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return [Upload(Version(name), datetime.fromisoformat(f"{day}T00:00Z")) for name, day in rows]


def extend(repo: Path, uploads: Iterable[Upload] = ()) -> None:
    """Create the repository if need be, and append the releases that it lacks."""
    repo.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(repo.with_name(f"{repo.name}.lock")):
        if not git.is_repository(repo):
            git.output(repo.parent, "init", "--bare", f"--initial-branch={BRANCH}", repo.name)
        known = known_uploads()
        if git.find_commit(repo, START) is None:
            assert known[0].time is not None
            _import(repo, _commit(START, "Before the first release", known[0].time, None))
        placed = _place([*known, *_later_uploads(known, uploads)], repo)
        if placed:
            _import(repo, "".join(map(_release_commit, placed)))


def version_of(repo: Path, commit: str) -> Version | None:
    tags = git.lines(repo, "tag", "--list", "--no-column", "--points-at", commit)
    return max(filter(None, map(release_version, tags)), default=None)


def _later_uploads(known: list[Upload], uploads: Iterable[Upload]) -> list[Upload]:
    """New releases in the order of their upload. Yanked ones stay, or hashes would change."""
    last = known[-1]
    assert last.time is not None
    later = [
        upload
        for upload in uploads
        if release_version(str(upload.version))
        and upload.version > known[0].version
        and (upload.version > last.version or (upload.time and upload.time > last.time))
    ]
    undated = datetime.max.replace(tzinfo=UTC)
    return sorted(later, key=lambda upload: (upload.time or undated, upload.version))


def _place(uploads: list[Upload], repo: Path) -> list[_Placed]:
    """A release follows the highest one below it. A late patch thus gets a side line."""
    listing = git.lines(repo, "tag", "--list", "--format=%(refname:short) %(authordate:unix)")
    dates = {
        version: datetime.fromtimestamp(int(seconds), UTC)
        for tag, _, seconds in (line.partition(" ") for line in listing)
        if (version := release_version(tag))
    }
    placed = []
    for upload in uploads:
        if upload.version in dates:
            continue
        parent = max((version for version in dates if version < upload.version), default=None)
        date = upload.time or (dates[parent] if parent else None)
        assert date is not None
        on_branch = not dates or upload.version > max(dates)
        placed.append(_Placed(upload.version, date, parent, on_branch))
        dates[upload.version] = date
    return placed


def _release_commit(release: _Placed) -> str:
    tag = f"refs/tags/rel-{release.version}"
    parent = f"refs/tags/rel-{release.parent}" if release.parent else START
    stream = _commit(tag, f"PyTensor {release.version}", release.date, parent)
    stream += "M 644 inline version\n" + _data(f"{release.version}\n")
    if release.on_branch:
        stream += f"reset refs/heads/{BRANCH}\nfrom {tag}\n"
    return stream


def _commit(ref: str, subject: str, date: datetime, parent: str | None) -> str:
    committer = f"committer pytensor-bench <> {int(date.timestamp())} +0000"
    return f"commit {ref}\n{committer}\n{_data(subject)}" + (f"from {parent}\n" if parent else "")


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _import(repo: Path, stream: str) -> None:
    git.output(repo, "fast-import", "--quiet", stdin=stream.encode())
