"""Writing releases into a git repository, as commits that each hold one file, the version."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import Version

from pytensor_bench.revisions import git
from pytensor_bench.revisions.index import Upload
from pytensor_bench.revisions.revision import release_version

BRANCH = "main"
# An empty first commit, so that `rel-2.26.0^..` is a range.
START = "refs/start"


@dataclass(frozen=True)
class Placed:
    version: Version
    date: datetime
    parent: Version | None
    on_branch: bool


def place(uploads: list[Upload], before: Mapping[Version, datetime]) -> list[Placed]:
    """A release follows the highest one below it. A late patch thus gets a side line."""
    dates, placed = dict(before), []
    for upload in uploads:
        if upload.version in dates:
            continue
        parent = max((version for version in dates if version < upload.version), default=None)
        date = upload.time or (dates[parent] if parent else None)
        assert date is not None
        on_branch = not dates or upload.version > max(dates)
        placed.append(Placed(upload.version, date, parent, on_branch))
        dates[upload.version] = date
    return placed


def write_aside(
    repo: Path, space: str, placed: list[Placed], title: str, fixed: Collection[Version]
) -> dict[Version, str]:
    """Commit the releases under refs of their own, to learn their hashes."""

    def ref(version: Version | None) -> str:
        return f"refs/{'tags' if version in fixed else space}/rel-{version}" if version else START

    write(repo, "".join(version_commit(ref(e.version), e, title, ref(e.parent)) for e in placed))
    return hashes_in(repo, space)


def tag_all(repo: Path, placed: list[Placed], hashes: Mapping[Version, str]) -> None:
    """All at once, so that no tag is ever without its place."""
    updates: dict[str, str | None] = {}
    for each in placed:
        name = hashes[each.version]
        stand_in = git.find_commit(repo, f"refs/placed/{name}")
        updates[f"refs/tags/rel-{each.version}"] = name
        # A commit that is its own replacement would be a loop.
        updates[f"refs/replace/{name}"] = stand_in if stand_in != name else "0" * len(name)
        if each.on_branch:
            updates[f"refs/heads/{BRANCH}"] = name
    commands = "".join(f"update {ref} {commit}\n" for ref, commit in updates.items())
    git.output(repo, "update-ref", "--stdin", stdin=commands.encode())


def hashes_in(repo: Path, space: str) -> dict[Version, str]:
    layout = "--format=%(refname:strip=2) %(objectname)"
    rows = map(str.split, git.lines(repo, "for-each-ref", layout, f"refs/{space}"))
    return {version: commit for name, commit in rows if (version := release_version(name))}


def dates_in(repo: Path) -> dict[Version, datetime]:
    hashes = hashes_in(repo, "tags")
    facts = git.facts(repo, list(hashes.values())) if hashes else {}
    return {v: datetime.fromtimestamp(facts[commit].seconds, UTC) for v, commit in hashes.items()}


def tagged_commit(release: Placed, title: str) -> str:
    tag = f"refs/tags/rel-{release.version}"
    parent = f"refs/tags/rel-{release.parent}" if release.parent else START
    stream = version_commit(tag, release, title, parent)
    if release.on_branch:
        stream += f"reset refs/heads/{BRANCH}\nfrom {tag}\n"
    return stream


def version_commit(ref: str, release: Placed, title: str, parent: str) -> str:
    commit = empty_commit(ref, f"{title} {release.version}", release.date, parent)
    return commit + "M 644 inline version\n" + _data(f"{release.version}\n")


def empty_commit(ref: str, subject: str, date: datetime, parent: str | None) -> str:
    committer = f"committer pytensor-bench <> {int(date.timestamp())} +0000"
    return f"commit {ref}\n{committer}\n{_data(subject)}" + (f"from {parent}\n" if parent else "")


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def write(repo: Path, stream: str) -> None:
    git.output(repo, "fast-import", "--quiet", "--force", stdin=stream.encode())
