"""`pull` and `push`, which merge the same results in opposite directions."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pytensor_bench.cli import projects
from pytensor_bench.github.branch import Branch
from pytensor_bench.revisions import git
from pytensor_bench.store import merge, records
from pytensor_bench.system import console, storage
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import shown

USUAL_BRANCH = "results"
_PUSH_ATTEMPTS = 3


def pull(branch: Branch) -> int:
    """A damaged file on the branch is no reason to lose this night, and every later one."""
    with _checked_out(branch) as folder:
        if not git.find_commit(folder, "HEAD"):
            _report_missing(branch)
        for results in projects.results_folders():
            with storage.sole_writer(results):
                damaged = merge.merge(folder / results.name, results)
            for path in damaged:
                _warn(branch, path.relative_to(folder), "is left out")
    return 0


def push(branch: Branch) -> int:
    """Ours are merged into the branch's, so that what another machine has pushed stays."""
    for _ in range(_PUSH_ATTEMPTS):
        with _checked_out(branch) as folder:
            if (folder / "pyproject.toml").exists():
                raise BenchError(f"The branch {branch.name} holds source code. Name another.")
            left_out = []
            for results in projects.results_folders():
                for path in merge.damaged_in(folder / results.name):
                    _warn(
                        branch, path.relative_to(folder), f"is now {records.set_aside(path).name}"
                    )
                # That upgrades and cleans the files of other machines too.
                merge.merge(folder / results.name, folder / results.name)
                with storage.sole_writer(results):
                    left_out += merge.merge(results, folder / results.name)
            if branch.push(folder):
                for path in left_out:
                    console.note(
                        f"error: {path} is damaged, and is left out. Restore or delete it."
                    )
                return 2 if left_out else 0
    raise BenchError(
        f"Could not push to {branch.name} of {shown(branch.remote)}. The results are "
        "still here. Check that git's credentials may write there."
    )


def _report_missing(branch: Branch) -> None:
    """On the first night there is none. Beside the usual branch, another name is likely a slip."""
    missing = f"{shown(branch.remote)} has no branch {branch.name}"
    with replace(branch, name=USUAL_BRANCH).checked_out() as usual:
        if git.find_commit(usual, "HEAD"):
            raise BenchError(
                f"{missing}. It has {USUAL_BRANCH}. Name that, or start the other with `push`."
            )
    console.note(f"warning: {missing}, so there is nothing to pull. `push` starts it.")


@contextlib.contextmanager
def _checked_out(branch: Branch) -> Iterator[Path]:
    """An error names a file by its place on the branch, since the folder will be gone."""
    with branch.checked_out() as folder:
        try:
            yield folder
        except BenchError as error:
            raise BenchError(str(error).replace(f"{folder}/", f"{_place(branch)}, ")) from None


def _warn(branch: Branch, path: Path, fate: str) -> None:
    console.note(f"warning: {_place(branch)}, {path} is damaged, and {fate}.")


def _place(branch: Branch) -> str:
    return f"On the branch {branch.name} of {shown(branch.remote)}"
