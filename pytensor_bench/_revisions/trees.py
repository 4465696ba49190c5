"""The files of a revision that are not PyTensor itself, such as its tests."""

import io
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from pytensor_bench._revisions import git, index
from pytensor_bench._revisions.revision import Commit, Folder, Release, Revision

_Files = dict[PurePosixPath, bytes]


def files_of(revision: Revision, is_wanted: Callable[[str], bool]) -> _Files:
    """All that is in those of its top-level files and folders whose names are wanted."""
    if isinstance(revision, Folder):
        return in_folder(revision.path, is_wanted)
    if isinstance(revision, Release):
        with tarfile.open(index.source_archive("pytensor", revision.version), "r|gz") as archive:
            return _in_archive(archive, is_wanted, leading_folders=1)
    if isinstance(revision, Commit):
        listed = git.output(revision.repo, "ls-tree", "--name-only", "-z", revision.identity)
        names = [*filter(is_wanted, filter(None, listed.decode(errors="replace").split("\0")))]
        content = git.output(revision.repo, "archive", revision.identity, "--", *names)
        with tarfile.open(fileobj=io.BytesIO(content), mode="r|") as archive:
            return _in_archive(archive, is_wanted, leading_folders=0)
    return {}


def in_folder(folder: Path, is_wanted: Callable[[str], bool]) -> _Files:
    tops = (each for each in folder.iterdir() if is_wanted(each.name))
    paths = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    named = ((PurePosixPath(path.relative_to(folder)), path) for path in paths)
    return {name: path.read_bytes() for name, path in named if "__pycache__" not in name.parts}


def _in_archive(
    archive: tarfile.TarFile, is_wanted: Callable[[str], bool], leading_folders: int
) -> _Files:
    files = {}
    for member in archive:
        parts = PurePosixPath(member.name).parts[leading_folders:]
        is_inside = parts and ".." not in parts and is_wanted(parts[0])
        if is_inside and member.isfile() and (content := archive.extractfile(member)):
            files[PurePosixPath(*parts)] = content.read()
    return files
