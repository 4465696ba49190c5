"""Keeping the cache within bounds, and making a process safe to kill."""

import contextlib
import fcntl
import functools
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from pytensor_bench.system import cache, guardian
from pytensor_bench.system.errors import BenchError

# What each folder of the cache holds, and how many entries of it are kept.
FOLDERS = {
    "installs": ("revisions, with what they have compiled", 40),
    "stacks": ("environments", 12),
    "layers": ("torch, ONNX, CUDA and pytest", 12),
    "packages": ("PyMC, and what workload files name", 40),
    "tests": ("copies and lists of revisions' tests", 60),
    "extensions": ("builds of PyTensor's Cython file", 20),
    "archives": ("source archives", 100),
    "mirrors": ("clones", 5),
    "pythons": ("interpreters", 5),
    "locks": ("resolved requirements", 20),
}
# And the same for loose files, in bytes.
FILES = {
    "objects": ("compiled C modules", 2 << 30),
    "jitted": ("code that Numba and JAX have compiled", 4 << 30),
    "headers": ("precompiled C headers", 1 << 30),
    "signatures": ("what each series runs on each revision", 1 << 30),
    "logs": ("logs of failures", 200 << 20),
    "pairs": ("pairs that need not be made again", 200 << 20),
}
# What we name those files, or the folders that hold them. Nothing else there is ours to delete.
_OWN_NAME = re.compile(
    r"(failures-|outlines-[\d.]+-)?[0-9a-f]{16}(\.json)?|\d{8}-\d{6}-.+-[0-9a-f]{6}\.log"
)
_SHRUNK_SHARE = 1 / 8


@functools.cache
def begin() -> IO[bytes]:
    """For a process that measures. What it returns marks the cache as in use while it is open."""
    try:
        guardian.memory_limit()
    except ValueError:
        raise BenchError(f"{guardian.LIMIT} is not a number. Set it to one such as 8.") from None
    if os.pathsep in str(cache.root()):
        raise BenchError(
            f"{cache.root()} has a {os.pathsep} in it, which PYTHONPATH can't hold. "
            "Set PYTENSOR_BENCH_CACHE to another folder."
        )
    guardian.start()
    mark = presence()
    if _is_alone(mark):
        trim()
    fcntl.flock(mark, fcntl.LOCK_SH)
    return mark


def trim() -> None:
    for kind, (_, most) in FOLDERS.items():
        cache.prune(kind, most)
    _trim_files(1)


def shrink() -> None:
    """A repository on GitHub has 10 GB for all of its caches, and each run saves a new one."""
    with _alone():
        # Those of the last hour stay. The Cython file's builds are small, and one for each CPU.
        for kind in FOLDERS.keys() - {"extensions"}:
            cache.prune(kind, keep=0)
        _trim_files(_SHRUNK_SHARE)


def _trim_files(share: float) -> None:
    for kind, (_, most) in FILES.items():
        room = share * most
        for path, status in sorted(_files(_own(kind)), key=lambda f: -f[1].st_mtime):
            room -= status.st_size
            if room < 0:
                path.unlink(missing_ok=True)


def size_of(kind: str) -> int:
    """Hard links are counted once."""
    return sum({status.st_ino: status.st_size for _, status in _files(_own(kind))}.values())


def clear(kinds: list[str]) -> None:
    with _alone():
        for kind in kinds:
            if kind in FOLDERS:
                cache.remove_all(kind)
            else:
                _remove_files(kind)


def _remove_files(kind: str) -> None:
    for path in _own(kind):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def presence() -> IO[bytes]:
    cache.root().mkdir(parents=True, exist_ok=True)
    return (cache.root() / "in-use").open("ab")


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    with presence() as mark:
        if not _is_alone(mark):
            raise BenchError(f"Another run is using {cache.root()}. Clear it when that has ended.")
        yield


def _is_alone(mark: IO[bytes]) -> bool:
    try:
        fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _own(kind: str) -> list[Path]:
    if kind in FOLDERS:
        return cache.entries(kind)
    return [path for path in (cache.root() / kind).glob("*") if _OWN_NAME.fullmatch(path.name)]


def _files(places: Iterable[Path]) -> list[tuple[Path, os.stat_result]]:
    found = []
    for place in places:
        inside = (Path(parent, name) for parent, _, names in os.walk(place) for name in names)
        for path in inside if place.is_dir() else [place]:
            with contextlib.suppress(FileNotFoundError):
                found.append((path, path.lstat()))
    return found
