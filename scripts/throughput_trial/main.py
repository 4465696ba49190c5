"""Measure what a verdict costs, against its targets. Exits 1 if one is missed."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.calibration import comparing
from scripts.calibration.laboratory import Laboratory
from scripts.signature_trial.edits import RELEASE
from scripts.signature_trial.main import print_rows
from scripts.signature_trial.soundness import Row
from scripts.throughput_trial import costs, staleness
from scripts.throughput_trial.tools import Tool
from scripts.upstream import Upstream

_PARTS = ("commits", "edits", "stale", "errors")
_COMMITS, _TRIES = ("ca66417f4", "1d9bad11b"), 20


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
        yield from costs.of_commits(*tools, args.repo.resolve(), args.commit or _COMMITS)
    upstream = Upstream(scratch / "pytensor")
    start = upstream.release(RELEASE)
    if "edits" in args.part:
        yield from costs.of_edits(*tools, upstream, start)
        upstream.git("reset", "--hard", start)
    if "stale" in args.part:
        yield from staleness.rows(upstream, start)
    if "errors" in args.part:
        yield from _error_rates(Laboratory(scratch / "laboratory"))


def _error_rates(lab: Laboratory) -> Iterator[Row]:
    for is_loaded in (False, True):
        for case, _, found, took in comparing.false_alarms(lab, _TRIES // 2, is_loaded):
            yield case, f"{found}; {took}", "no alarm", found.startswith("alarms in 0 ")
    *rows, (_, _, smallest, _) = comparing.detection(lab, _TRIES, [3], False, False, "2%")
    yield from ((case, "; ".join(filter(None, rest)), "", True) for case, _, *rest in rows)
    yield "found 19 times in 20 at --threshold 2%", smallest, "3%", smallest == "3%"


if __name__ == "__main__":
    sys.exit(main())
