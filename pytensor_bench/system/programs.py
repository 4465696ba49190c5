"""Running other programs, with a short error and a full log when they fail."""

import re
import shlex
import signal
import subprocess
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytensor_bench.system import cache, guardian, redaction
from pytensor_bench.system.errors import BenchError

_LONGEST_COMPLAINT = 300


def run(
    command: Sequence[str | Path],
    failure: str,
    *,
    error: type[BenchError] = BenchError,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> str:
    """Return the program's standard output, or raise `error` with `failure` and the complaint."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=env,
            cwd=cwd,
        )
    except OSError as cause:
        raise error(f"{failure} ({words[0]}: {cause.strerror})") from None
    if done.returncode != 0:
        cache.require_space()
        said = redaction.without_parts(done.stdout + done.stderr, words)
        log = cache.write_log(Path(words[0]).name, f"$ {shlex.join(words)}\n{said}")
        raise error(f"{failure} ({_complaint(said) or describe_exit(done.returncode)}) Log: {log}")
    return done.stdout


def _complaint(output: str) -> str:
    """The last line that speaks of an error. The log may be on a runner that is gone."""
    lines = output.strip().splitlines() or [""]
    errors = [line for line in lines if re.search(r"(?i)(error|fatal)\S*:", line)]
    return textwrap.shorten((errors or lines)[-1], _LONGEST_COMPLAINT)


def describe_exit(code: int) -> str:
    if code == -guardian.OUT_OF_MEMORY:
        limit = guardian.memory_limit() / 2**30
        return f"stopped for using more than {limit:.1f} GB of memory ({guardian.LIMIT})"
    if code < 0:
        return f"crashed: {signal.strsignal(-code)} (signal {-code})"
    return f"ended with exit code {code}"
