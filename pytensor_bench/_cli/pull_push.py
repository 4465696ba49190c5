"""`pull` and `push`, which merge the same results in opposite directions."""

from pathlib import Path

from pytensor_bench._cli import projects
from pytensor_bench._revisions.history import without_password
from pytensor_bench._store import merge
from pytensor_bench._system import console, storage
from pytensor_bench._system.errors import BenchError
from pytensor_bench.github.branch import Branch

_PUSH_ATTEMPTS = 3


def pull(branch: Branch) -> int:
    with branch.checked_out() as folder:
        return max(
            _join(folder / results.name, results, results) for results in projects.results_folders()
        )


def push(branch: Branch) -> int:
    """Ours are merged into the branch's, so that what another machine has pushed stays."""
    for _ in range(_PUSH_ATTEMPTS):
        with branch.checked_out() as folder:
            if (folder / "pyproject.toml").exists():
                raise BenchError(f"The branch {branch.name} holds source code. Name another.")
            code = max(
                _join(results, folder / results.name, results)
                for results in projects.results_folders()
            )
            if branch.push(folder):
                return code
    raise BenchError(
        f"Could not push to {branch.name} of {without_password(branch.remote)}. The results are "
        "still here. Check that git's credentials may write there."
    )


def _join(source: Path, target: Path, ours: Path) -> int:
    with storage.sole_writer(ours):
        damaged = merge.merge(source, target)
    for path in damaged:
        console.note(f"error: {path} is damaged, and is left out. Restore or delete it.")
    return 2 if damaged else 0
