"""Why a benchmark gives no number."""

import errno
import signal

_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)


class Rejected(Exception):
    """A rule that keeps benchmarks honest is broken. The message says which, and how."""


class Unfit(Exception):
    """This machine or this process can't give a true reading. No revision is to blame."""


class WorkloadFileError(Exception):
    """A user's workload file is at fault. The message gives the file and the line."""


class Skipped(NotImplementedError):
    """The workload declares that this can't run here. asv stores NaN for this kind of error."""


def describe(error: BaseException) -> str:
    """One line. PyTensor appends pages of hints to an error."""
    first_line = next((line for line in str(error).splitlines() if line.strip()), "").strip()
    if isinstance(error, Rejected | Unfit | WorkloadFileError | Skipped):
        return first_line
    return f"{type(error).__name__}: {first_line}"[:300].removesuffix(": ")


def reply(error: BaseException) -> dict[str, str]:
    """What the process that asked is told."""
    is_unfit = isinstance(error, OSError) and error.errno in _OF_THE_MACHINE
    return {"reason": describe(error), "kind": (Unfit if is_unfit else type(error)).__name__}


def from_reply(found: dict[str, str]) -> Exception:
    kinds = {kind.__name__: kind for kind in (Skipped, Unfit)}
    return kinds.get(found["kind"], Rejected)(found["reason"])


def crash(code: int) -> Exception:
    """No code ends its own process by SIGKILL or SIGTERM: the system or a person has."""
    ending = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    is_killed = -code in (signal.SIGKILL, signal.SIGTERM)
    return (Unfit if is_killed else Rejected)(f"its process crashed: {ending}")
