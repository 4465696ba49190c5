"""Time and memory of the bookkeeping, as the stored results grow."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pytensor_bench._system import console
from pytensor_bench.reports.document import Table, as_text
from scripts.generated import Generated, Truth

_SIZES = ["200x30", "200x300", "2000x300"]
_MERGE = """
import pathlib, sys
from pytensor_bench._store.merge import merge
merge(*map(pathlib.Path, sys.argv[1:]))
"""
_ALERTS = """
from pytensor_bench._cli import conclusion, projects
from pytensor_bench._cli.options import Options
from pytensor_bench._jobs import watch
project = projects.project_for(["main"], Options())
reviewed = watch.review(project.store, project.ancestry(), (), project.accepted)
conclusion.update_alerts(project, reviewed, Options())
"""


def main() -> None:
    parser = argparse.ArgumentParser("scripts/scale", description=__doc__)
    parser.add_argument("sizes", nargs="*", default=_SIZES, metavar="COMMITSxSERIES")
    rows = []
    for size in parser.parse_args().sizes:
        if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", size):
            parser.error(f"{size} is not a size such as 200x30")
        with tempfile.TemporaryDirectory() as scratch:
            rows.append([size, *_measure(Path(scratch), *map(int, size.split("x")))])
            console.note("; ".join(rows[-1]))
    headers = ["size", "asv publish", "our part", "overview", "merge", "watch's bookkeeping"]
    print(as_text([Table(headers, rows)]))


def _measure(folder: Path, commits: int, series: int) -> list[str]:
    made = Generated(folder / "bench", [f"Change {place}" for place in range(commits)])
    backends = ("c", "numba", "jax")
    truths = {f"made.Up{n // 3}.time_{backends[n % 3]}": _truth(n, commits) for n in range(series)}
    made.describe(list(truths))
    for place in range(commits):
        made.store(place, truths, paired_with=[place - 1] if place else [], noise=0.03)
    publishing, output = _timed(made.folder, "-m", "asv", "publish")
    stock, ours = map(float, re.findall(r"([\d.]+) s\b", output.partition("pages took")[2])[:2])
    site = made.folder / "html/commits"
    loaded = ("overview.html", "base.css", "site.css", "page.js", "filters.js")
    weight = sum((site / name).stat().st_size for name in loaded)
    merging, _ = _timed(made.folder, "-c", _MERGE, str(made.results), str(folder / "merged"))
    alerts, _ = _timed(made.folder, "-c", _ALERTS)
    share = f"{ours:.1f} s on {stock:.1f} s: {ours / stock:.0%}"
    return [publishing, share, f"{weight / 1000:.0f} kB", merging, alerts]


def _truth(number: int, commits: int) -> Truth:
    """Each series gets a fifth slower once."""
    step = (number * 7919 + commits // 2) % commits
    return lambda place: 1e-5 * (1.2 if place >= step else 1)


def _timed(folder: Path, *arguments: str) -> tuple[str, str]:
    started = time.monotonic()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed:\n{output}")
    return f"{time.monotonic() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", output


if __name__ == "__main__":
    main()
