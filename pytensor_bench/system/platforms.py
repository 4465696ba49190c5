"""All that the host does in one way on Linux and in another on macOS."""

import contextlib
import math
import os
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

_PROC, _SYS = Path("/proc"), Path("/sys")
# Cores of one kind can differ a little in their top speed.
_ALIKE = 0.9


def name() -> tuple[str, str]:
    """The system and the processor's architecture."""
    return platform.system(), platform.machine()


def is_linux() -> bool:
    return platform.system() == "Linux"


def processor() -> str:
    if platform.system() == "Darwin":
        return _sysctl("machdep.cpu.brand_string")
    info = _PROC / "cpuinfo"
    first = info.read_text().partition("\n\n")[0] if info.exists() else ""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))
    model = fields.get("model name") or platform.processor() or platform.machine()
    # Virtual machines often give one name to several generations.
    numbers = [fields[key] for key in ("cpu family", "model", "CPU part") if key in fields]
    return f"{model} ({'/'.join(numbers)})" if numbers else model


def allowed_cores() -> list[int]:
    """Hardware threads and efficiency cores among them."""
    return sorted(os.sched_getaffinity(0)) if _can_pin() else list(range(os.cpu_count() or 1))


def best_cores() -> list[int]:
    """One thread of each physical core that is allowed, and of the fastest kind alone."""
    if platform.system() == "Darwin":
        return list(range(int(_sysctl("hw.perflevel0.physicalcpu") or _sysctl("hw.physicalcpu"))))
    allowed = allowed_cores()
    # Intel lists its performance cores, and Arm gives each core a capacity.
    allowed = sorted({*allowed} & {*_listed(_SYS / "devices/cpu_core/cpus")}) or allowed
    capacities = {each: int(_read(core_folder(each) / "cpu_capacity") or 1) for each in allowed}
    fast = [each for each in allowed if capacities[each] >= _ALIKE * max(capacities.values())]
    return sorted({physical_core(each): each for each in reversed(fast)}.values())


def physical_core(core: int) -> int:
    """The first of the threads that share it."""
    return min(_listed(core_folder(core) / "topology/thread_siblings_list"), default=core)


def core_folder(core: int) -> Path:
    return _SYS / f"devices/system/cpu/cpu{core}"


def cpu_limit() -> float:
    """How many cores' time a container allows."""
    limits = [_read(folder / "cpu.max").split() for folder in _control_groups("")]
    names = "cpu.cfs_quota_us", "cpu.cfs_period_us"
    limits += [[_read(folder / name) for name in names] for folder in _control_groups("cpu")]
    shares = (int(each[0]) / int(each[1]) for each in limits if each and each[0].isdigit())
    return min(shares, default=math.inf)


def memory_limit() -> float:
    """The bytes that a container allows."""
    limits = [_read(folder / "memory.max") for folder in _control_groups("")]
    limits += [_read(folder / "memory.limit_in_bytes") for folder in _control_groups("memory")]
    return min(map(int, filter(str.isdigit, limits)), default=math.inf)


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


def _sysctl(name: str) -> str:
    return subprocess.run(["sysctl", "-n", name], capture_output=True, text=True).stdout.strip()


def _control_groups(controller: str) -> list[Path]:
    """This process's group and those above it. Version 2 of cgroups names no controller."""
    for line in _read(_PROC / "self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            return [_SYS / "fs/cgroup" / controller / each for each in (own, *own.parents)]
    return []


def _listed(path: Path) -> list[int]:
    """Of a list such as 0-3,8."""
    ranges = re.findall(r"(\d+)(?:-(\d+))?", _read(path))
    return [core for first, last in ranges for core in range(int(first), int(last or first) + 1)]


def _read(path: Path) -> str:
    """Empty if this system has no such setting."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _can_pin() -> bool:
    return hasattr(os, "sched_setaffinity")


def _counts_waiting() -> bool:
    """As the harness's clock finds it."""
    try:
        return (_PROC / "thread-self/schedstat").read_text().split()[2] != "0"
    except OSError:
        return False
