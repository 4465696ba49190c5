"""A folder of compiled code, by key. The host names it for the packages and the processor."""

import contextlib
import os
import zlib
from pathlib import Path


class Store:
    """It is also a cache as JAX wants one."""

    # By this process.
    has_grown = False

    def __init__(self, folder: Path) -> None:
        self._path = folder

    def get(self, key: str) -> bytes | None:
        """None for an entry that is missing, or that fails zlib's checksum."""
        entry = self._path / key
        try:
            content = zlib.decompress(entry.read_bytes())
            # The cache drops what has been unused for longest.
            entry.touch()
        except (OSError, zlib.error):
            return None
        return content

    def put(self, key: str, content: bytes) -> None:
        """An entry that can't be written costs only time."""
        draft = self._path / f"{key}.{os.getpid()}"
        with contextlib.suppress(OSError):
            self._path.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(zlib.compress(content, 1))
            draft.replace(self._path / key)
            Store.has_grown = True
