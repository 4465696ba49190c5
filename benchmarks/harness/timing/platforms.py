"""All that a measured process does by platform, apart from the clock, which must stand alone."""

import contextlib
import ctypes
import platform
import resource
from pathlib import Path

# Just below the size from which the host lets malloc ask the system for a block.
_LARGE_BLOCK = 31 << 20


class _Mallinfo(ctypes.Structure):
    _fields_ = [
        ("heap_bytes", ctypes.c_int),
        ("_free", ctypes.c_int * 2),
        ("mapped_blocks", ctypes.c_int),
        ("_rest", ctypes.c_int * 6),
    ]


def peak_bytes() -> int:
    if platform.system() == "Darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage's figure starts at the peak of the process that started this one.
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def malloc_returns_blocks() -> bool:
    """Whether a large array's memory goes back to the system. Only glibc can be told not to."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):
        return False
    libc.mallinfo.restype, libc.malloc.restype = _Mallinfo, ctypes.c_void_p
    before = libc.mallinfo()
    block = libc.malloc(ctypes.c_size_t(_LARGE_BLOCK))
    held = libc.mallinfo()
    libc.free(ctypes.c_void_p(block))
    is_trimmed = held.heap_bytes - libc.mallinfo().heap_bytes > _LARGE_BLOCK / 2
    return held.mapped_blocks > before.mapped_blocks or is_trimmed


def threads_named(name: str) -> int:
    """0 where the system does not tell."""
    count = 0
    for path in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):
            count += path.read_bytes().strip() == name.encode()
    return count


def is_x86() -> bool:
    return platform.machine() == "x86_64"


def scipy_openblas(site: Path) -> Path | None:
    """Only Linux's wheels keep one there, and only its linker takes a library by its file name."""
    return next(site.glob("scipy.libs/libscipy_openblas*.so"), None)
