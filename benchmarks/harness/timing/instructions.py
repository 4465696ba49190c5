"""Counting the instructions of a call, in a worker that runs under callgrind."""

import ctypes
import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..api import errors
from ..api.libraries import note_versions
from ..api.paths import SUITE
from . import launch, platforms

# The host sets this to "wanted". The worker then starts again, with the folder for the counts.
_SWITCH = "PYTENSOR_BENCH_COUNT"
_CLIENT = """
#include <valgrind/callgrind.h>
extern "C" {
void instrument() { CALLGRIND_START_INSTRUMENTATION; }
void start() { CALLGRIND_ZERO_STATS; }
void finish() { CALLGRIND_DUMP_STATS; }
void rest() { CALLGRIND_STOP_INSTRUMENTATION; }
}
"""
# Enough calls that the loop around them, and a rare slow one, are far below a thousandth.
_INSTRUCTIONS_PER_BATCH = 4_000_000
_BATCHES = 5


def skip_reason() -> str | None:
    return None if shutil.which("valgrind") else "valgrind is not installed"


def are_counted() -> bool:
    return os.environ.get(_SWITCH, "wanted") != "wanted"


def restart_under_callgrind_if_wanted() -> None:
    if os.environ.get(_SWITCH) != "wanted":
        return
    folder = tempfile.mkdtemp()
    command = ["valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no"]
    # The counts are not split by function, so their debug information would be read for nothing.
    command += ["--dump-line=no", "--read-inline-info=no", "--cache-sim=no"]
    command += [f"--callgrind-out-file={folder.replace('%', '%%')}/counts", *sys.orig_argv]
    os.execvpe("valgrind", command, os.environ | _for_valgrinds_processor() | {_SWITCH: folder})


def per_call(make_calls: Callable[[int], object]) -> float:
    """The least of several batches, since only the allocator's and the collector's work varies."""
    client = _client()

    def count(calls: int) -> float:
        client.start()
        make_calls(calls)
        client.finish()
        return _take_count()

    client.instrument()
    try:
        count(1)
        calls = max(1, round(_INSTRUCTIONS_PER_BATCH / max(1, count(2) - count(1))))
        calls = min(calls, 2000)
        loop = min(count(0), count(0))
        return (min(count(calls) for _ in range(_BATCHES if calls > 1 else 2)) - loop) / calls
    finally:
        client.rest()


class CountedElsewhere:
    """For asv, whose own process is not under callgrind: a worker counts the same series."""

    def __init__(self, name: str) -> None:
        self._name = name

    def sample(self) -> float:
        requests = [{"do": do, "name": self._name} for do in ("sample", "verify")]
        done = launch.call(
            f"{SUITE.name}.harness.worker",
            "serve",
            variables=os.environ | {_SWITCH: "wanted"},
            input="".join(f"{json.dumps(each)}\n" for each in [*requests, {"do": "versions"}]),
            stdout=subprocess.PIPE,
        )
        replies = [json.loads(line) for line in done.stdout.splitlines()]
        if failure := next((reply for reply in replies if "reason" in reply), None):
            raise errors.from_reply(failure)
        if len(replies) <= len(requests):
            raise errors.crash(done.returncode)
        note_versions(replies[-1]["value"])
        return replies[0]["value"]

    def verify(self) -> None:
        """The worker has."""

    def check(self) -> None:
        self.sample()


def _for_valgrinds_processor() -> dict[str, str]:
    """It has no AVX-512, so the compilers must not use what the real one has."""
    install = Path(os.environ["PYTENSORRC"]).parent / "counted"
    install.mkdir(exist_ok=True)
    flags = [f"base_compiledir={shlex.quote(str(install))}"]
    variables = {"NUMBA_CACHE_DIR": str(install / "numba")}
    if platforms.is_x86():
        flags.append("gcc__cxxflags=-march=haswell")
        variables |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
        variables |= {"OPENBLAS_CORETYPE": "Haswell", "ATEN_CPU_CAPABILITY": "avx2"}
    return variables | {"PYTENSOR_FLAGS": ",".join(flags)}


@functools.cache
def _client() -> ctypes.PyDLL:
    library = Path(os.environ[_SWITCH], "client.so")
    headers = Path(str(shutil.which("valgrind"))).resolve().parents[1] / "include"
    command = ["g++", "-shared", "-fPIC", "-idirafter", headers, "-xc++", "-", "-o", library]
    if subprocess.run(list(map(str, command)), input=_CLIENT, text=True).returncode:
        raise errors.Unfit("valgrind/callgrind.h was not found: install valgrind's headers")
    return ctypes.PyDLL(str(library))


def _take_count() -> int:
    [dump] = Path(os.environ[_SWITCH]).glob("counts.*")
    text = dump.read_bytes()
    dump.unlink()
    return int(text.partition(b"\nsummary:")[2].split()[0])
