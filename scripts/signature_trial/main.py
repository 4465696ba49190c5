"""Measure signatures against their targets. Exits 1 if one is missed."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.signature_trial import edits, soundness, timing
from scripts.signature_trial.editing import Edit, append
from scripts.signature_trial.soundness import Row
from scripts.upstream import Upstream

_BACKENDS = ("c", "numba", "jax")
_PARTS = ("slowing", "harmless")
# No signature can be carried over it.
_NEW_CODE = Edit("an edit to what every series imports", "", append("tensor/math.py", "NEW = 1"))
_NEW_DOCS = Edit("an edit to the docs", "", append("../README.rst", "A remark."))


def main() -> int:
    parser = argparse.ArgumentParser("scripts/signatures", description=__doc__)
    parser.add_argument("--part", choices=_PARTS, action="append", help="default: all")
    parser.add_argument("--edit", default="", help="only the slowing edits with this in their name")
    return print_rows(_rows(parser.parse_args()))


def print_rows(rows: Iterator[Row]) -> int:
    """Return the exit code."""
    is_met = True
    for title, figure, target, is_good in rows:
        verdict = f" [{target}{'' if is_good else ': MISSED'}]" if target else ""
        print(f"{title}: {figure}{verdict}", flush=True)
        is_met &= is_good
    return 0 if is_met else 1


def _rows(args: argparse.Namespace) -> Iterator[Row]:
    parts = args.part or _PARTS
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        upstream = Upstream(scratch / "pytensor")
        start = upstream.release(edits.RELEASE)
        if "slowing" in parts:
            yield from soundness.slowing(upstream, start, args.edit)
            yield from () if args.edit else soundness.beside_the_source(scratch)
        if "harmless" in parts:
            yield from soundness.harmless(upstream, start, _BACKENDS)
            yield soundness.itself(upstream, start, scratch)
            yield timing.of_edit(upstream, start, _NEW_CODE, _BACKENDS, 90)
            yield timing.of_edit(upstream, start, _NEW_DOCS, _BACKENDS, 5)


if __name__ == "__main__":
    sys.exit(main())
