"""What this machine is, in the terms that change a timing."""

import functools
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Hardware:
    os: str
    arch: str
    cpu: str
    num_cpu: str


@functools.cache
def describe() -> Hardware:
    """The kernel's version and the memory are left out: they change often, and split graphs."""
    return Hardware(platform.system(), platform.machine(), _cpu(), str(os.cpu_count()))


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _cpu() -> str:
    if platform.system() == "Darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    info = Path("/proc/cpuinfo")
    first = info.read_text().partition("\n\n")[0] if info.exists() else ""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))
    name = fields.get("model name") or platform.processor() or platform.machine()
    # Virtual machines often give one name to several generations.
    numbers = [fields[key] for key in ("cpu family", "model", "CPU part") if key in fields]
    return f"{name} ({'/'.join(numbers)})" if numbers else name
