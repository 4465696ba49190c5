"""The files of a revision that are not PyTensor itself, such as its tests."""

from pathlib import Path, PurePosixPath

from pytensor_bench.revisions import archives
from pytensor_bench.revisions.archives import Files, Filter
from pytensor_bench.revisions.revision import Commit, Folder, Release, Revision


def files_of(revision: Revision, is_wanted: Filter) -> Files:
    """All that is in those of its top-level files and folders whose names are wanted."""
    if isinstance(revision, Folder):
        return in_folder(revision.path, is_wanted)
    if isinstance(revision, Release):
        return archives.of_release(revision.version, is_wanted)
    if isinstance(revision, Commit):
        return archives.of_commit(revision.repo, revision.identity, is_wanted)
    return {}


def in_folder(folder: Path, is_wanted: Filter) -> Files:
    tops = (each for each in folder.iterdir() if is_wanted(each.name))
    paths = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    named = ((PurePosixPath(path.relative_to(folder)), path) for path in paths)
    return {name: path.read_bytes() for name, path in named if "__pycache__" not in name.parts}
