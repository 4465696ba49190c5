"""`pull`, `push`, `issues` and `comment`: what a workflow does around the measuring."""

from pathlib import Path

from pytensor_bench._revisions.history import without_password
from pytensor_bench._store import merge, watch_state
from pytensor_bench._store.workspace import Workspace
from pytensor_bench._system import console, storage
from pytensor_bench._system.errors import BenchError
from pytensor_bench.asv_bridge import configs
from pytensor_bench.github import comments, issues
from pytensor_bench.github.api import Repository
from pytensor_bench.github.branch import Branch

_PUSH_ATTEMPTS = 3


def pull(branch: Branch) -> int:
    with branch.checked_out() as folder:
        return max(_join(folder / results.name, results, results) for results in _results())


def push(branch: Branch) -> int:
    """Ours are merged into the branch's, so that what another machine has pushed stays."""
    for _ in range(_PUSH_ATTEMPTS):
        with branch.checked_out() as folder:
            if (folder / "pyproject.toml").exists():
                raise BenchError(f"The branch {branch.name} holds source code. Name another.")
            code = max(_join(results, folder / results.name, results) for results in _results())
            if branch.push(folder):
                return code
    raise BenchError(
        f"Could not push to {branch.name} of {without_password(branch.remote)}. The results are "
        "still here. Check that git's credentials may write there."
    )


def raise_issues(repository: Repository) -> int:
    for results in _results():
        state = watch_state.WatchState.read(watch_state.file_for(results))
        for line in issues.synchronise(repository, state) if state.alerts else ():
            print(console.printable(line))
    return 0


def comment(repository: Repository, report: Path, commit: str, author: str) -> int:
    for line in comments.post(repository, report, commit, author):
        print(console.printable(line))
    return 0


def _results() -> list[Path]:
    return [Path(conf.results_dir) for conf in configs.load_all(Workspace.required()).values()]


def _join(source: Path, target: Path, ours: Path) -> int:
    with storage.sole_writer(ours):
        damaged = merge.merge(source, target)
    for path in damaged:
        console.note(f"error: {path} is damaged, and is left out. Restore or delete it.")
    return 2 if damaged else 0
