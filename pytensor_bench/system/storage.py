"""Writing that leaves either the old content or the new, and one writer at a time."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from pytensor_bench.system.errors import BenchError

# What a killed write of a result or a page leaves.
_DRAFT = re.compile(r"\..+\.(json|html)\.\d+\.tmp")


def write_atomically(path: Path, text: str) -> None:
    write_bytes_atomically(path, text.encode(errors="replace"))


def update(path: Path, text: str) -> None:
    """Write it only if it differs."""
    if not path.exists() or path.read_bytes() != text.encode(errors="replace"):
        write_atomically(path, text)


def write_bytes_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            # Some file systems report a full disk only now.
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise BenchError(
            f"Could not write {path}: {error.strerror}. What was stored before is kept. "
            "Mend that and run this again."
        ) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def sole_writer(results: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however it does."""
    folder = results.parent.parent / ".asv"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{results.name}.results.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BenchError(
            f"Another run is using {results}. Wait for it to end, or use another workspace."
        ) from None
    try:
        for own in (results, results.with_name(f"{results.name}.watch")):
            for draft in own.rglob(".*.tmp"):
                if _DRAFT.fullmatch(draft.name):
                    draft.unlink()
        yield
    finally:
        lock.release()


def now() -> str:
    """As it is stored. Such times sort as text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
