"""The folder of things that can be built again, shared by all of a user's workspaces."""

import atexit
import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from pytensor_bench.system import console, contents
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import without_addresses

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
    is_listed: bool = True,
) -> Path:
    """Return a folder that `build` has filled, now or in an earlier process, and that is whole.

    It is built in place, because virtual environments can't be moved, and is marked as complete
    last, so that an interrupted build is never taken for a whole one.
    """
    folder = root() / kind / key
    if folder.exists() and not _is_ours(folder):
        raise BenchError(
            f"{folder} is in the way, and pytensor-bench did not make it. Move it, or set "
            "PYTENSOR_BENCH_CACHE to another folder."
        )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _lock(folder):
        is_complete = (folder / _COMPLETE).exists()
        if not (is_complete and still_works(folder) and (not is_listed or _is_whole(folder))):
            if is_complete:
                console.note(f"warning: {folder} is damaged, and is made again.")
            _remove(folder)
            folder.mkdir()
            try:
                build(folder)
                if is_listed:
                    _is_whole(folder)
            except BaseException:
                _remove(folder)
                raise
        mark_used(folder)
    return folder


def entries(kind: str) -> list[Path]:
    """Without anything else that the user keeps there."""
    return [folder for folder in (root() / kind).glob("*/") if _is_ours(folder)]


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
    for folder in entries(kind):
        try:
            used[folder] = (folder / _COMPLETE).stat().st_mtime
        except FileNotFoundError:
            # What a killed build has left goes first.
            used[folder] = 0.0
    for folder in sorted(used, key=used.__getitem__, reverse=True)[keep:]:
        if time.time() - used[folder] > _SURELY_IDLE_SECONDS:
            try:
                with _lock(folder).acquire(blocking=False):
                    if (used[folder] or not (folder / _COMPLETE).exists()) and not _is_held(folder):
                        _remove(folder)
            except Timeout:
                continue


def remove_all(kind: str) -> None:
    for folder in entries(kind):
        _remove(folder)
        _lock_file(folder).unlink(missing_ok=True)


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


def write_log(topic: str, text: str) -> Path:
    """A runner uploads the logs."""
    log = new_log(topic)
    log.write_text(without_addresses(text), encoding="utf-8")
    return log


def _is_ours(folder: Path) -> bool:
    """Only the lock shows it of a build that was killed."""
    lock = _lock_file(folder)
    return (folder / _COMPLETE).is_file() or (lock.is_file() and not lock.stat().st_size)


def _is_whole(folder: Path) -> bool:
    """One that has no list of its files yet gets one."""
    if not (folder / contents.MADE).exists():
        contents.record_made(folder)
    return _checked(folder, (folder / contents.MADE).stat().st_mtime_ns)


@functools.cache
def _checked(folder: Path, built: int) -> bool:
    """Once in a process for each build."""
    contents.drop_damaged_additions(folder)
    atexit.register(_record_added, folder)
    return contents.is_as_made(folder)


def _record_added(folder: Path) -> None:
    # What is left out now is listed by the next command.
    with contextlib.suppress(OSError, BenchError):
        if (folder / _COMPLETE).exists():
            with _lock(folder).acquire(blocking=False):
                contents.record_added(folder)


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
    return FileLock(_lock_file(folder))


def _lock_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _remove(folder: Path) -> None:
    (folder / _COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
