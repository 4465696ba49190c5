"""List the Ops and rewrites of a revision that no series exercises.

It exits 1 if the suite reaches under 90% of the implementations for C or for Numba.
"""

import argparse
import sys
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pytensor_bench.cli.options import Options
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from scripts.op_coverage import survey
from scripts.op_coverage.survey import Share, Survey

# For the backends that have a target, why each implementation that has no series has none.
REASONS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("left_out.toml").read_text("utf-8")
)
TARGET = 0.9


def main() -> int:
    parser = argparse.ArgumentParser("scripts/coverage", description=__doc__)
    parser.add_argument("revision", nargs="?", help="default: the newest release")
    parser.add_argument("--repo", help="a clone of PyTensor")
    parser.add_argument("-b", action="append", default=[], help="only these series; repeatable")
    args = parser.parse_args()
    try:
        options = Options(repo=args.repo, patterns=args.b)
        target = options.target(args.revision)
        found = survey.of(target, options.selection("full").of(target))
    except BenchError as error:
        console.note(f"error: {error}")
        return 2
    print(f"PyTensor {target.label}", *lines(found), sep="\n")
    shares = [found.ops[backend] for backend in REASONS]
    return int(any(each.reached < TARGET * len(each.offered) for each in shares))


def lines(found: Survey) -> Iterator[str]:
    for backend, share in found.ops.items():
        yield _heading(f"Implementations for {backend}", share)
        if backend in REASONS:
            reasons = REASONS[backend]
            yield from (f"  {op}: {reasons.get(op, 'NO REASON IS GIVEN')}" for op in share.missing)
        else:
            yield from textwrap.wrap(
                ", ".join(share.missing), 100, initial_indent="  ", subsequent_indent="  "
            )
    yield _heading("Rewrites", found.rewrites)
    yield from (f"  {name}" for name in found.rewrites.missing)
    if found.failures:
        yield "\nThese could not be compiled, and exercise nothing:"
        yield from (f"  {name}: {reason}" for name, reason in sorted(found.failures.items()))


def _heading(title: str, share: Share) -> str:
    total = len(share.offered)
    rest = " No series exercises:" if share.missing else ""
    return f"\n{title}: {share.reached} of {total}, or {share.reached / total:.0%}.{rest}"


if __name__ == "__main__":
    sys.exit(main())
