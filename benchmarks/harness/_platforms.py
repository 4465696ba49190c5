"""All that a measured process does by platform, apart from the clock, which must stand alone."""

import platform
import resource
from pathlib import Path


def peak_bytes() -> int:
    if platform.system() == "Darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage's figure starts at the peak of the process that started this one.
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def is_x86() -> bool:
    return platform.machine() == "x86_64"


def scipy_openblas(site: Path) -> Path | None:
    """Only Linux's wheels keep one there, and only its linker takes a library by its file name."""
    return next(site.glob("scipy.libs/libscipy_openblas*.so"), None)
