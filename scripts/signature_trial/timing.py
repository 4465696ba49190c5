"""How long the commands take on a clone of PyTensor, as a user runs them."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from pytensor_bench.revisions import git
from pytensor_bench.system.units import change, first_of
from scripts.signature_trial.editing import Edit
from scripts.signature_trial.soundness import Row, new_cache
from scripts.upstream import Upstream


def bench(*arguments: str | Path) -> tuple[float, Any]:
    """The seconds that it took, and its report."""
    with tempfile.TemporaryDirectory() as scratch:
        report, started = Path(scratch, "report.json"), time.monotonic()
        command = [sys.executable, "-m", "pytensor_bench", *arguments, "--json", report]
        subprocess.run(command, stdout=sys.stderr, check=False)
        return time.monotonic() - started, json.loads(report.read_bytes())


def of_edit(upstream: Upstream, start: str, edit: Edit, backends: Sequence[str], most: int) -> Row:
    """The base's signatures are known, and the head is new."""
    options = [word for name in backends for word in ("--backend", name)]
    seconds, _ = bench(
        "affected", *edit.commits(upstream, start), "--repo", upstream.path, *options
    )
    return f"affected, after {edit.name}", f"{seconds:.1f} s", f"at most {most} s", seconds <= most


def history(repo: Path, span: str) -> Iterator[Row]:
    """Each commit against its parent, oldest first."""
    times = []
    for commit in git.lines(repo, "rev-list", "--first-parent", "--reverse", span):
        seconds, summary = against_parent(repo, commit)
        times.append(seconds)
        yield commit[:9], f"{seconds:.0f} s; {summary}", "", True
    core, _ = bench("compare", f"{commit}^", commit, "--repo", repo, "--suite", "core")
    yield "compare --suite core", f"{core:.0f} s", "", True
    for name, seconds, most in ("median", statistics.median(times), 2), ("longest", max(times), 15):
        figure = f"{seconds:.0f} s, {seconds / core:.2f} of core"
        yield f"the {name} of {len(times)}", figure, f"at most {most} min", seconds <= 60 * most


def against_parent(repo: Path, commit: str) -> tuple[float, str]:
    """The whole suite, without the clone's own tests."""
    seconds, report = bench("compare", f"{commit}^", commit, "--repo", repo, "--affected", "-b.")
    rows = report["results"]
    differing, timed = (sum(bool(row[key]) for row in rows) for key in ("differs", "samples"))
    found = [
        f"{row['benchmark']} {row['verdict']} {change(row['ratio'])}".strip()
        for row in rows
        if row["verdict"] in ("broken", "slower", "fixed", "faster")
    ]
    parts = [f"{differing} differ, {timed} timed", *found, report["not_done"] and "incomplete"]
    return seconds, "; ".join(filter(None, parts))


def first_use(repo: Path, commit: str) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        empty = new_cache(Path(scratch, "cache"))
        with mock.patch.dict(os.environ, PYTENSOR_BENCH_CACHE=str(empty)):
            seconds, summary = against_parent(repo, commit)
    return f"{commit}, as a machine's first use", f"{seconds:.0f} s; {summary}", "", True


def search(repo: Path, span: str, pattern: str) -> Row:
    seconds, report = bench("bisect", span, "--repo", repo, "-b", pattern)
    named = first_of([each["after"][:9] for each in report["changes"]]) or "nothing"
    return f"bisect {span}", f"{seconds:.0f} s; {named}", "at most 3 min", seconds <= 180
