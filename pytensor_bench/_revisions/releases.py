"""A project's releases as a git repository, so that asv can walk them like any history.

A commit holds one file, the version. Authors and dates are fixed, so every machine arrives at
the same hashes, and the repository is only appended to.
"""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from pytensor_bench._revisions import git, index
from pytensor_bench._revisions.index import Upload
from pytensor_bench._revisions.revision import release_version
from pytensor_bench._system import bundle

TITLES = {"pytensor": "PyTensor", "numpy": "NumPy", "torch": "torch", "onnxscript": "onnxscript"}
BRANCH = "main"
# An empty first commit, so that `rel-2.26.0^..` is a range.
START = "refs/start"


@dataclass(frozen=True)
class _Placed:
    version: Version
    date: datetime
    parent: Version | None
    on_branch: bool


def known_uploads(project: str = "pytensor") -> list[Upload]:
    rows = _known(project)
    return [Upload(Version(row[0]), datetime.fromisoformat(f"{row[1]}T00:00Z")) for row in rows]


def current_uploads(project: str) -> list[Upload]:
    """PyTensor's need a source archive, and a library's a wheel for the Python that it runs on."""
    if project == "pytensor":
        return index.uploads(project)
    stack = tomllib.loads((bundle.ENVS / "libraries/stack.toml").read_text(encoding="utf-8"))
    return index.uploads(project, rf"(py3|cp{stack['python'].replace('.', '')})-.*\.whl")


def distribution_of(project: str, version: Version) -> str:
    """Early releases may have had another name."""
    named = {Version(row[0]): row[2] for row in _known(project) if len(row) > 2}
    return named.get(version, project)


def _known(project: str) -> list[list[str]]:
    name = "releases.txt" if project == "pytensor" else f"libraries/{project}.txt"
    lines = (bundle.ENVS / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def extend(repo: Path, uploads: Iterable[Upload] = (), project: str = "pytensor") -> None:
    """Create the repository if need be, and append the releases that it lacks."""
    repo.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(repo.with_name(f"{repo.name}.lock")):
        if not git.is_repository(repo):
            git.output(repo.parent, "init", "--bare", f"--initial-branch={BRANCH}", repo.name)
        known = known_uploads(project)
        if git.find_commit(repo, START) is None:
            assert known[0].time is not None
            _import(repo, _commit(START, "Before the first release", known[0].time, None))
        placed = _place([*known, *_later_uploads(known, uploads)], repo)
        if placed:
            _import(repo, "".join(_release_commit(each, TITLES[project]) for each in placed))


def versions_by_commit(repo: Path) -> dict[str, Version]:
    """A commit with several release tags gets the highest."""
    layout = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
    tags = [line.split() for line in git.lines(repo, "for-each-ref", layout, "refs/tags")]
    found = [(version, words[-1]) for words in tags if (version := release_version(words[0]))]
    return {commit: version for version, commit in sorted(found)}


def _later_uploads(known: list[Upload], uploads: Iterable[Upload]) -> list[Upload]:
    """New releases in the order of their upload. Yanked ones stay, or hashes would change."""
    last = known[-1]
    assert last.time is not None
    later = [
        upload
        for upload in uploads
        if release_version(str(upload.version))
        and not upload.version.is_prerelease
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


def _release_commit(release: _Placed, title: str) -> str:
    tag = f"refs/tags/rel-{release.version}"
    parent = f"refs/tags/rel-{release.parent}" if release.parent else START
    stream = _commit(tag, f"{title} {release.version}", release.date, parent)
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
