"""A list of the files in a cache entry, by which damage to any of them shows."""

import contextlib
import os
import shutil
import zlib
from collections.abc import Container, Iterator
from pathlib import Path

import msgspec

from pytensor_bench.system.storage import write_bytes_atomically

# What the build made, and what Python and the compilers have added since.
MADE, _ADDED = ".made", ".added"
# By path: the size, the time of the last change, and a checksum.
_Files = dict[bytes, tuple[int, int, int]]


def record_made(folder: Path) -> None:
    """Python makes its bytecode again by itself, so that counts as added."""
    names = (name for name in _names(folder, ()) if b"__pycache__" not in name)
    _write(folder / MADE, _described(folder, names))


def record_added(folder: Path) -> None:
    """A file that is listed keeps its entry unless it has grown, or damage would be taken in."""
    known = _added(folder)
    present = set(_names(folder, _read(folder / MADE) or {}))
    added = {name: known[name] for name in present & known.keys()}
    new = (name for name in present if name not in added or _has_grown(folder, name, added[name]))
    if (added := added | _described(folder, new)) != known:
        _write(folder / _ADDED, added)


def is_as_made(folder: Path) -> bool:
    made = _read(folder / MADE)
    return made is not None and not any(_changed(folder, made))


def has_damaged_additions(folder: Path) -> bool:
    """For a folder whose owner may also remove files."""
    return any((folder / os.fsdecode(n)).exists() for n in _damaged(folder, _added(folder)))


def drop_damaged_additions(folder: Path) -> None:
    """Whoever added one makes it again."""
    added = _added(folder)
    if damaged := _damaged(folder, added):
        for name in damaged:
            path = folder / os.fsdecode(name)
            path.unlink(missing_ok=True)
            if path.suffix == ".so" and path.parent != folder:
                # PyTensor takes the rest of a module's folder for the module.
                shutil.rmtree(path.parent, ignore_errors=True)
            del added[name]
        _write(folder / _ADDED, added)


def _added(folder: Path) -> _Files:
    return _read(folder / _ADDED) or {}


def _damaged(folder: Path, added: _Files) -> list[bytes]:
    """An index of a compiler's cache may rightly have grown."""
    return [name for name in _changed(folder, added) if not _has_grown(folder, name, added[name])]


def _names(folder: Path, left_out: Container[bytes], inside: bytes = b"") -> Iterator[bytes]:
    """Without links, and without the hidden files at the top, which are the cache's own."""
    # Another process may remove a folder of its own at any moment.
    with contextlib.suppress(FileNotFoundError), os.scandir(bytes(folder) + b"/" + inside) as found:
        for each in found:
            name = inside + each.name
            if name in left_out or name.startswith(b"."):
                continue
            if each.is_dir(follow_symlinks=False):
                yield from _names(folder, left_out, name + b"/")
            elif each.is_file(follow_symlinks=False):
                yield name


def _described(folder: Path, names: Iterator[bytes]) -> _Files:
    found = {}
    for name in names:
        path = folder / os.fsdecode(name)
        with contextlib.suppress(FileNotFoundError):
            changed, content = path.stat().st_mtime_ns, path.read_bytes()
            found[name] = len(content), changed, zlib.crc32(content)
    return found


def _changed(folder: Path, files: _Files) -> Iterator[bytes]:
    """As git does, it reads a file only if its time has changed, as after a copy."""
    start = bytes(folder) + b"/"
    for name, (size, changed, checksum) in files.items():
        try:
            # An environment has tens of thousands, and pathlib would triple the time.
            status = os.stat(start + name)  # noqa: PTH116
        except OSError:
            yield name
            continue
        if status.st_size != size or (
            status.st_mtime_ns != changed
            and zlib.crc32((folder / os.fsdecode(name)).read_bytes()) != checksum
        ):
            yield name


def _has_grown(folder: Path, name: bytes, listed: tuple[int, int, int]) -> bool:
    try:
        return (folder / os.fsdecode(name)).stat().st_size > listed[0]
    except OSError:
        return False


def _read(path: Path) -> _Files | None:
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=_Files)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _write(path: Path, files: _Files) -> None:
    write_bytes_atomically(path, msgspec.msgpack.encode(files))
