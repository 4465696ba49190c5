"""All that the host does in one way on Linux and in another on macOS."""

import contextlib
import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

_PROC = Path("/proc")


def name() -> tuple[str, str]:
    """The system and the processor's architecture."""
    return platform.system(), platform.machine()


def is_linux() -> bool:
    return platform.system() == "Linux"


def processor() -> str:
    if platform.system() == "Darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    info = _PROC / "cpuinfo"
    first = info.read_text().partition("\n\n")[0] if info.exists() else ""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))
    model = fields.get("model name") or platform.processor() or platform.machine()
    # Virtual machines often give one name to several generations.
    numbers = [fields[key] for key in ("cpu family", "model", "CPU part") if key in fields]
    return f"{model} ({'/'.join(numbers)})" if numbers else model


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if _can_pin() else list(range(os.cpu_count() or 1))


def pin(process: int, cores: Sequence[int]) -> None:
    """Keep every thread of the process on these cores, where the system allows it."""
    for thread in (_PROC / f"{process}/task").glob("*") if _can_pin() else ():
        with contextlib.suppress(OSError):
            os.sched_setaffinity(int(thread.name), cores)


def lacking() -> list[str]:
    """The protections against noise that have no effect here."""
    present = {
        "pinning to one core": _can_pin(),
        "a clock that leaves out waiting for a core": _counts_waiting(),
        "fixed malloc limits": platform.libc_ver()[0] == "glibc",
    }
    return [protection for protection, is_present in present.items() if not is_present]


def cpu_torch(version: str) -> str:
    """On Linux the plain version is a CUDA build of several gigabytes."""
    return f"torch=={version}" + ("+cpu" if is_linux() else "")


def why_no_builds() -> str | None:
    """Where the network is not the likely reason that pip finds no package."""
    if name() != ("Darwin", "x86_64"):
        return None
    return (
        "Current Numba, JAX and torch have no builds for Intel Macs, so only PyTensor up to 2.34.0 "
        "runs here, without torch. On Apple silicon, use a Python that is built for Arm."
    )


def install_command(debian_package: str) -> str:
    """For a compiler or git, which Apple ships together."""
    return f"apt install {debian_package}" if is_linux() else "xcode-select --install"


def _can_pin() -> bool:
    return hasattr(os, "sched_setaffinity")


def _counts_waiting() -> bool:
    """As the harness's clock finds it."""
    try:
        return (_PROC / "thread-self/schedstat").read_text().split()[2] != "0"
    except OSError:
        return False
