from pathlib import Path

from pytensor_bench.github import comments
from pytensor_bench.github.api import Repository
from pytensor_bench.system import console


def comment(
    repository: Repository, report: Path, commit: str, author: str, install: str | None = None
) -> int:
    for line in comments.post(repository, report, commit, author, install):
        print(console.printable(line))
    return 0
