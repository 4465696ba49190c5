"""The one comment on a pull request, from a report that its own code may have made."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytensor_bench.github.api import Repository
from pytensor_bench.reports import comment
from pytensor_bench.reports.document import Heading, as_markdown
from pytensor_bench.system import limits

_MARK = "<!-- pytensor-bench compare -->"
_NO_REPORT = as_markdown(
    [
        Heading("Speed: not known, since the benchmarks could not be compared"),
        "The job's log says why.",
    ]
)


def post(
    repository: Repository, report: Path, commit: str, author: str, install: str | None = None
) -> Iterator[str]:
    """GitHub says which pull request the commit heads: the report is not trusted with that."""
    installing = [shlex.join(["pip", "install", install])] if install else []
    address = f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository.name}"
    pulls = [
        each for each in repository.all("pulls", state="open") if each["head"]["sha"] == commit
    ]
    if not pulls:
        yield f"No open pull request ends at {commit} any more, so nothing is posted."
    for number in (pull["number"] for pull in pulls):
        text = _markdown(report, [*installing, f"git fetch --tags {address} pull/{number}/head"])
        body = f"{_MARK}\n{text}\n\n{as_markdown([f'For commit {commit}.'])}"
        earlier = [
            comment["id"]
            for comment in repository.all(f"issues/{number}/comments")
            if comment["user"]["login"] == author and comment["body"].startswith(_MARK)
        ]
        if earlier:
            repository.send("PATCH", f"issues/comments/{earlier[0]}", body=body)
        else:
            repository.send("POST", f"issues/{number}/comments", body=body)
        yield f"{'Updated the' if earlier else 'Posted a'} comment on pull request {number}"


def _markdown(report: Path, preparation: Sequence[str]) -> str:
    """Written anew from the JSON, so that every string in it is escaped here."""
    if report.is_symlink() or not report.is_file():
        return _NO_REPORT
    limits.check_size(report, limits.REPORT_BYTES, "It is no report of `compare`.")
    try:
        return as_markdown(comment.blocks(json.loads(report.read_bytes()), preparation))
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        return _NO_REPORT
