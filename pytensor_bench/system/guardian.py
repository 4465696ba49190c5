"""A process that outlives the host just long enough to clear up after it, even after SIGKILL.

While the host lives, it stops any benchmark that takes too much memory.
"""

import contextlib
import functools
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid

import psutil

from pytensor_bench.system import hardware

# Every process that the host starts inherits this, whatever group or session it moves to.
MARK = "PYTENSOR_BENCH_OWNER"
LIMIT = "PYTENSOR_BENCH_MEMORY_GB"
# Nothing else sends it, so a process that ends by it has been stopped for its memory.
OUT_OF_MEMORY = signal.SIGUSR2
_POLL_SECONDS = 0.25


def memory_limit() -> int:
    """In bytes. By default half of what there is, since a pair is two processes."""
    chosen = os.environ.get(LIMIT)
    return int(float(chosen) * 2**30) if chosen else hardware.memory() // 2


@functools.cache
def start() -> "subprocess.Popen[bytes]":
    """It acts when its input closes. The cache keeps our end of that open."""
    mark, scratch = uuid.uuid4().hex, tempfile.mkdtemp(prefix="pytensor-bench-")
    process = subprocess.Popen(
        [sys.executable, "-P", __file__, mark, scratch, str(memory_limit()), str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != MARK},
        start_new_session=True,
    )
    os.environ[MARK] = mark
    os.environ["TMPDIR"] = tempfile.tempdir = scratch
    return process


def _serve(mark: str, scratch: str, limit: str, host: str) -> None:
    # A fork of the host may hold the pipe open, so its going is watched for too.
    while not select.select([0], [], [], _POLL_SECONDS)[0] and os.getppid() == int(host):
        with contextlib.suppress(psutil.Error, OSError):
            _stop_the_greedy(psutil.Process(int(host)), int(limit))
    # One may start another before it dies.
    while _kill_marked(mark, int(host)):
        pass
    shutil.rmtree(scratch, ignore_errors=True)


def _stop_the_greedy(host: psutil.Process, limit: int) -> None:
    for process in host.children(recursive=True):
        group = os.getpgid(process.pid)
        if group != os.getpgid(host.pid) and process.memory_info().rss > limit:
            os.killpg(group, OUT_OF_MEMORY)


def _kill_marked(mark: str, host: int) -> bool:
    found = False
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != host and process.environ().get(MARK) == mark:
                process.kill()
                found = True
    return found


if __name__ == "__main__":
    _serve(*sys.argv[1:])
