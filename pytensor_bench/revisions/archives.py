"""The files in an archive, such as a release's source, or in a commit."""

import io
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from packaging.version import Version

from pytensor_bench.revisions import git, index

Files = dict[PurePosixPath, bytes]
# Is given the name of a top-level file or folder.
Filter = Callable[[str], bool]


def of_release(version: Version, is_wanted: Filter) -> Files:
    with tarfile.open(index.source_archive("pytensor", version), "r|gz") as archive:
        return _read(archive, is_wanted, leading_folders=1)


def of_commit(repo: Path, commit: str, is_wanted: Filter) -> Files:
    listed = git.output(repo, "ls-tree", "--name-only", "-z", commit).decode(errors="replace")
    if not (names := [name for name in listed.split("\0") if name and is_wanted(name)]):
        return {}
    content = git.output(repo, "archive", "--format=tar", commit, "--", *names)
    with tarfile.open(fileobj=io.BytesIO(content), mode="r|") as archive:
        return _read(archive, is_wanted, leading_folders=0)


def of_file(path: Path) -> Files:
    with tarfile.open(path) as archive:
        return _read(archive, lambda _: True, leading_folders=0)


def write(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _read(archive: tarfile.TarFile, is_wanted: Filter, leading_folders: int) -> Files:
    files = {}
    for member in archive:
        parts = PurePosixPath(member.name).parts[leading_folders:]
        is_inside = parts and ".." not in parts and is_wanted(parts[0])
        if is_inside and member.isfile() and (content := archive.extractfile(member)):
            files[PurePosixPath(*parts)] = content.read()
    return files
