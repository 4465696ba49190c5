"""The kinds of revision. Each knows its place among the releases and can unpack itself."""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from pytensor_bench.revisions import archives, git
from pytensor_bench.system import cache
from pytensor_bench.system.errors import BenchError, UnbuildableError

_RELEASE_NAME = re.compile(r"(?:rel-|v)?(\d+\.\d+\.\d+(?:\.dev\d+)?)")
# Looser, so that a misspelt release is reported as one, and is not looked for upstream.
_VERSION_LIKE = re.compile(r"(?:rel-|v)?\d+\.[\w.]+(?:[\^~][\d!]*)*")
_NEEDED = ("pytensor", "pyproject.toml")
_FETCH_TAGS = "git fetch --tags https://github.com/pymc-devs/pytensor"
_BUILD_PRODUCTS = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd", "scan_perform.c")


def release_version(name: str) -> Version | None:
    """The version in `3.1.2`, `v3.1.2` or `rel-3.1.2`."""
    match = _RELEASE_NAME.fullmatch(name)
    return Version(match[1]) if match else None


def names_releases(names: Sequence[str]) -> bool:
    """Whether each name is a release, or a range from one to another."""
    ends = (end for name in names for end in re.split(r"\.{2,}", name) if end)
    return all(_VERSION_LIKE.fullmatch(end) for end in ends)


@dataclass(frozen=True)
class Revision(ABC):
    # A release's number, or the release before it with a local part: 2.34.0+5.g1a2b3c4d.
    version: Version
    # Equal for revisions with the same source.
    identity: str
    label: str

    @abstractmethod
    def unpack(self, target: Path) -> None:
        """Write pytensor/ and pyproject.toml into the folder."""


@dataclass(frozen=True)
class Release(Revision):
    @classmethod
    def of(cls, version: Version) -> "Release":
        return cls(version, f"release {version}", str(version))

    def unpack(self, target: Path) -> None:
        archives.write(archives.of_release(self.version, _NEEDED.__contains__), target)


@dataclass(frozen=True)
class Commit(Revision):
    repo: Path

    @classmethod
    def of(cls, repo: Path, commit: str) -> "Commit":
        version = _version_from_tags(repo, commit)
        if version is None:
            raise UnbuildableError(
                f"No release tag (rel-X.Y.Z) leads to commit {commit[:8]}, so its dependencies "
                f"can't be chosen. {_advice_on_tags(repo)}"
            )
        return cls(version, commit, commit[:8] if version.local else str(version), repo)

    def unpack(self, target: Path) -> None:
        archives.write(archives.of_commit(self.repo, self.identity, _NEEDED.__contains__), target)


@dataclass(frozen=True)
class Folder(Revision):
    """A work tree as it is now. It is only ever read."""

    path: Path

    @classmethod
    def of(cls, path: Path) -> "Folder":
        path = path.resolve()
        if not is_work_tree(path):
            raise BenchError(
                f"{path} is not a PyTensor work tree: it has no pytensor/__init__.py. "
                "Name the folder that holds PyTensor's pyproject.toml."
            )
        base = _version_of_folder(path)
        files = _source_files(path)
        identity = cache.digest(
            *(part for file in files for part in (str(file), (path / file).read_bytes()))
        )
        # A folder that stands on a release stays in that release's era.
        version = Version(f"{base}.w{identity[:8]}") if base.local else base
        return cls(version, identity, f"{path.name}/", path)

    def unpack(self, target: Path) -> None:
        for file in _source_files(self.path):
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.path / file, target / file)


@dataclass(frozen=True)
class Libraries(Revision):
    """No PyTensor at all: the libraries underneath it, as locked or with one at a given release."""

    requirements: tuple[str, ...] = ()

    @classmethod
    def locked(cls) -> "Libraries":
        return cls(Version("0"), "libraries", "the locked libraries")

    @classmethod
    def of(cls, distribution: str, version: Version) -> "Libraries":
        requirement = f"{distribution}=={version}"
        return cls(version, requirement, str(version), (requirement,))

    def unpack(self, target: Path) -> None:
        """Its packages come with the era."""


def is_work_tree(path: Path) -> bool:
    return (path / "pytensor" / "__init__.py").is_file()


def _source_files(tree: Path) -> list[Path]:
    paths = [tree / "pyproject.toml", *(tree / "pytensor").rglob("*")]
    files = (path.relative_to(tree) for path in paths if path.is_file())
    return sorted(file for file in files if not _BUILD_PRODUCTS("", list(file.parts)))


def _version_from_tags(repo: Path, commit: str) -> Version | None:
    """Go by the highest release behind the commit, on any of its parents' lines.

    `git describe` gives the nearest tag, which after a merge can be an older release.
    """
    tags = git.lines(repo, "tag", "--list", "--no-column", "--merged", commit)
    releases = {version: tag for tag in tags if (version := release_version(tag))}
    if not releases:
        return None
    latest = max(releases)
    [distance] = git.lines(repo, "rev-list", "--count", f"refs/tags/{releases[latest]}..{commit}")
    return latest if distance == "0" else Version(f"{latest}+{distance}.g{commit[:8]}")


def _version_of_folder(path: Path) -> Version:
    head = git.find_commit(path, "HEAD") if git.is_repository(path) else None
    if head and (version := _version_from_tags(path, head)):
        return version
    metadata = path / "PKG-INFO"
    text = metadata.read_text(encoding="utf-8") if metadata.is_file() else ""
    if match := re.search(r"^Version: (\d+\.\d+\.\d+)", text, re.MULTILINE):
        return Version(match[1])
    raise BenchError(
        f"{path} has no release tag (rel-X.Y.Z) and no PKG-INFO, so its dependencies can't be "
        f"chosen. {_advice_on_tags(path)}"
    )


def _advice_on_tags(repo: Path) -> str:
    if git.is_repository(repo) and git.is_shallow(repo):
        return f"The clone is shallow: run `git fetch --unshallow --tags` in {repo}."
    return f"Fetch upstream's tags: run `{_FETCH_TAGS}` in {repo}."
