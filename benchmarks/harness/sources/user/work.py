"""A digest of the work that a file does: its code, and the files that it reads."""

import contextlib
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ...api.errors import WorkloadFileError
from ...api.paths import SUITE
from ...reading.syntax import portable_dump, with_numbered_names, without_remarks
from . import declarations


def digest(path: Path, reads: Iterable[str]) -> str:
    """`reads` start from the file's folder. Its helpers can be renamed without changing it."""
    code = with_numbered_names(without_remarks(declarations.parsed(path)), declarations.KNOWN_NAMES)
    whole = hashlib.sha256(portable_dump(code).encode())
    for name in sorted(reads):
        whole.update(hashlib.sha256(_content(path.parent / name)).digest())
    return whole.hexdigest()[:12]


def files_read(path: Path, build: Callable[[], object]) -> list[str]:
    """In the file's folder or the one above. Its audit hook stays, so use a new process."""
    read: set[Path] = set()
    written: set[Path] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            is_written = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (written if is_written else read).add(Path(os.fsdecode(arguments[0])).absolute())

    sys.addaudithook(note)
    build()
    files = [getattr(each, "__dict__", {}).get("__file__") for each in [*sys.modules.values()]]
    found = {each.resolve() for each in (read - written) | {Path(str(f)) for f in files if f}}
    installed = [sys.prefix, sys.base_prefix, *os.environ["PYTHONPATH"].split(os.pathsep)]
    installed += [tempfile.gettempdir(), str(Path(os.environ["PYTENSORRC"]).parents[2])]
    others = [Path(each).resolve() for each in (*installed, str(SUITE))]
    others = [each for each in others if not path.is_relative_to(each)]
    near = (each for each in found - {path} if each.is_relative_to(path.parent.parent))
    own = (each for each in near if each.is_file() and not any(map(each.is_relative_to, others)))
    names = (Path(os.path.relpath(each, path.parent)) for each in own)
    return sorted(name.as_posix() for name in names if not any(map(_is_hidden, name.parts)))


def _is_hidden(name: str) -> bool:
    return name == "__pycache__" or (name.startswith(".") and name != "..")


def _content(path: Path) -> bytes:
    if not path.is_file():
        return b""
    if path.suffix == ".py":
        with contextlib.suppress(WorkloadFileError):
            return portable_dump(without_remarks(declarations.parsed(path))).encode()
    # git changes a text file's line ends on some systems.
    return path.read_bytes().replace(b"\r\n", b"\n")
