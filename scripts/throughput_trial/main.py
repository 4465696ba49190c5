"""Measure what a verdict costs, against its targets. Exits 1 if one is missed."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.signature_trial.edits import RELEASE
from scripts.signature_trial.main import print_rows
from scripts.signature_trial.soundness import Row
from scripts.throughput_trial import costs, staleness
from scripts.throughput_trial.tools import Tool
from scripts.upstream import Upstream

_PARTS = ("commits", "edits", "stale")
_COMMITS = (
    *("d5f903ab2", "ca66417f4", "4ab7498c0", "d2dc431e5", "cc7090f69"),
    *("a2c492132", "7c57c539d", "8a387e797", "1d9bad11b", "f857e6961"),
)
# The earlier commit of this tool runs on these too.
_RACED = ("ca66417f4", "8a387e797", "1d9bad11b")


def main() -> int:
    parser = argparse.ArgumentParser("scripts/throughput", description=__doc__)
    parser.add_argument("--part", choices=_PARTS, action="append", help="default: all")
    parser.add_argument("--repo", type=Path, help="a clone of PyTensor, for its commits")
    parser.add_argument("--commit", action="append", help="the oldest first; repeatable")
    parser.add_argument("--against", default="47cae73", help="a commit of this repository")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the warmed caches")
    args = parser.parse_args()
    args.part = args.part or _PARTS
    if "commits" in args.part and not args.repo:
        parser.error("give a clone of PyTensor with --repo, or choose another --part")
    with tempfile.TemporaryDirectory() as scratch:
        return print_rows(_rows(args, Path(scratch)))


def _rows(args: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = (args.keep or scratch).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    tools = Tool.at(args.against, folder), Tool.this(folder)
    if "commits" in args.part:
        yield from costs.of_commits(*tools, args.repo.resolve(), args.commit or _COMMITS, _RACED)
    upstream = Upstream(scratch / "pytensor")
    start = upstream.release(RELEASE)
    if "edits" in args.part:
        yield from costs.of_edits(*tools, upstream, start)
        upstream.git("reset", "--hard", start)
    if "stale" in args.part:
        yield from staleness.rows(upstream, start)


if __name__ == "__main__":
    sys.exit(main())
