"""The folder of things that can be built again, shared by all of a user's workspaces."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from pytensor_bench._system.errors import BenchError

_LEAST_FREE_BYTES = 20 << 20
_COMPLETE = ".complete"
_SURELY_IDLE_SECONDS = 3600


def root() -> Path:
    if chosen := os.environ.get("PYTENSOR_BENCH_CACHE"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pytensor-bench"


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hasher.hexdigest()[:16]


def entry(
    kind: str,
    key: str,
    build: Callable[[Path], None],
    still_works: Callable[[Path], bool] = Path.exists,
) -> Path:
    """Return a folder that `build` has filled, now or in an earlier process.

    It is built in place, because virtual environments can't be moved, and is marked as complete
    last, so that an interrupted build is never taken for a whole one.
    """
    folder = root() / kind / key
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _lock(folder):
        if not ((folder / _COMPLETE).exists() and still_works(folder)):
            _remove(folder)
            folder.mkdir()
            try:
                build(folder)
            except BaseException:
                _remove(folder)
                raise
        mark_used(folder)
    return folder


def mark_used(folder: Path) -> None:
    (folder / _COMPLETE).touch()


def hold(folder: Path, holder: object) -> None:
    """Keep an entry from being pruned, by any process, for as long as `holder` exists."""
    descriptor = os.open(folder / _COMPLETE, os.O_RDONLY)
    weakref.finalize(holder, os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_SH)


def prune(kind: str, keep: int) -> None:
    """Remove the least recently used entries, but none that another run may be using."""
    used = {}
    for mark in (root() / kind).glob(f"*/{_COMPLETE}"):
        try:
            used[mark.parent] = mark.stat().st_mtime
        except FileNotFoundError:
            continue
    for folder in (root() / kind).glob("*/"):
        # What a killed build has left goes first.
        used.setdefault(folder, 0.0)
    for folder in sorted(used, key=used.__getitem__, reverse=True)[keep:]:
        if time.time() - used[folder] > _SURELY_IDLE_SECONDS:
            try:
                with _lock(folder).acquire(blocking=False):
                    if (used[folder] or not (folder / _COMPLETE).exists()) and not _is_held(folder):
                        _remove(folder)
            except Timeout:
                continue


def remove_all(kind: str) -> None:
    for folder in (root() / kind).glob("*/"):
        _remove(folder)


def require_space() -> None:
    """For after a failure, which a full disk must not be allowed to pass off as PyTensor's."""
    for folder in (root(), Path(tempfile.gettempdir())):
        if folder.exists() and shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            raise BenchError(
                f"The disk of {folder} is full. Free some space, as with "
                "`pytensor-bench cache --clear`, and run this again. What was stored is kept."
            )


def new_log(topic: str) -> Path:
    folder = root() / "logs"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{topic}-{os.urandom(3).hex()}.log"


def _is_held(folder: Path) -> bool:
    try:
        with (folder / _COMPLETE).open("rb") as mark:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))


def _remove(folder: Path) -> None:
    (folder / _COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
