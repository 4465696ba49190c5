"""Why a benchmark gives no number."""


class Rejected(Exception):
    """A rule that keeps benchmarks honest is broken. The message says which, and how."""


class WorkloadFileError(Exception):
    """A user's workload file is at fault. The message gives the file and the line."""


class Skipped(NotImplementedError):
    """The workload declares that this can't run here. asv stores NaN for this kind of error."""


def describe(error: BaseException) -> str:
    """One line. PyTensor appends pages of hints to an error."""
    first_line = next((line for line in str(error).splitlines() if line.strip()), "").strip()
    if isinstance(error, Rejected | WorkloadFileError | Skipped):
        return first_line
    return f"{type(error).__name__}: {first_line}"[:300].removesuffix(": ")
