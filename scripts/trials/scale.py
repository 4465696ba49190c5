"""Time and memory of the bookkeeping and of the site, as the stored results grow."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import sync_playwright

from pytensor_bench.reports.document import Table, as_text
from pytensor_bench.system import console
from scripts.generated import Generated, Truth

_SIZES = ["200x30", "200x300", "2000x300"]
_PAINTED = (
    "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)
_MERGE = """
import pathlib, sys
from pytensor_bench.store.merge import merge
merge(*map(pathlib.Path, sys.argv[1:]))
"""
_ALERTS = """
from pytensor_bench.cli import conclusion, projects
from pytensor_bench.cli.options import Options
from pytensor_bench.plans import watch
project = projects.project_for(["main"], Options())
reviewed = watch.review(project.store, project.ancestry(), (), project.accepted, None)
conclusion.update_alerts(project, reviewed, Options())
"""


def main() -> None:
    parser = argparse.ArgumentParser("scripts/scale", description=__doc__)
    parser.add_argument("sizes", nargs="*", default=_SIZES, metavar="COMMITSxSERIES")
    parser.add_argument("--site", action="store_true", help="leave out merge and watch")
    rows, args = [], parser.parse_args()
    for size in args.sizes:
        if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", size):
            parser.error(f"{size} is not a size such as 200x30")
        with tempfile.TemporaryDirectory() as scratch:
            made = _generate(Path(scratch), *map(int, size.split("x")))
            rows.append([size, *_site(made), *(["", ""] if args.site else _bookkeeping(made))])
            console.note("; ".join(rows[-1]))
    headers = [
        "size",
        "asv publish",
        "our part",
        "overview",
        "compare.html",
        "merge",
        "watch's bookkeeping",
    ]
    print(as_text([Table(headers, rows)]))


def _generate(folder: Path, commits: int, series: int) -> Generated:
    subjects = [
        f"Change {place}, with a subject as long as most of the real ones"
        for place in range(commits)
    ]
    # Enough for a verdict, which is then worked out only once.
    made = Generated(folder / "bench", subjects, fewest_pairs=6)
    backends = ("c", "numba", "jax")
    truths = {f"made.Up{n // 3}.time_{backends[n % 3]}": _truth(n, commits) for n in range(series)}
    made.describe(list(truths))
    for place in range(commits):
        made.store(place, truths, paired_with=[place - 1] if place else [], noise=0.03)
    return made


def _site(made: Generated) -> list[str]:
    publishing, output = _timed(made.folder, "-m", "asv", "publish")
    stock, ours = map(float, re.findall(r"([\d.]+) s\b", output.partition("pages took")[2])[:2])
    share = f"{ours:.1f} s on {stock:.1f} s: {ours / stock:.0%}"
    return [publishing, share, *_in_browser(made.folder / "html/commits", made.commits)]


def _in_browser(site: Path, commits: list[str]) -> list[str]:
    """What the overview loads besides Plotly, and how long until the two ends' rows are painted."""
    loaded: list[Path] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.on("request", lambda request: loaded.append(Path(unquote(urlsplit(request.url).path))))
        page.goto((site / "overview.html").as_uri())
        page.wait_for_selector("#chart .trace", state="attached")
        weight = sum(each.stat().st_size for each in loaded if each.name != "plotly.min.js")
        page = browser.new_page()
        page.goto(f"{(site / 'compare.html').as_uri()}#base={commits[0]}&head={commits[-1]}")
        page.wait_for_selector("#verdicts li")
        milliseconds = page.evaluate(_PAINTED)
    return [f"{weight / 1000:.0f} kB", f"{milliseconds / 1000:.1f} s"]


def _bookkeeping(made: Generated) -> list[str]:
    merged = made.folder.with_name("merged")
    merging, _ = _timed(made.folder, "-c", _MERGE, str(made.results), str(merged))
    return [merging, _timed(made.folder, "-c", _ALERTS)[0]]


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
