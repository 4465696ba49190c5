"""This checkout and an earlier commit of it, each run as a user would, on caches of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytensor_bench.revisions import git
from pytensor_bench.system import bundle, cache

# Downloads, which neither tool is timed on.
_BORROWED = ("stacks", "layers", "packages", "archives", "pythons")
# What the gate's caches bring to a runner besides.
_CARRIED = ("extensions", "jitted", "objects", "signatures")


@dataclass(frozen=True)
class Run:
    seconds: float
    report: Any

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.report["results"]


@dataclass(frozen=True)
class Tool:
    name: str
    checkout: Path
    folder: Path

    @classmethod
    def this(cls, folder: Path) -> "Tool":
        return cls("now", bundle.ROOT, folder)

    @classmethod
    def at(cls, commit: str, folder: Path) -> "Tool":
        if not (checkout := folder / commit).exists():
            git.lines(bundle.ROOT, "clone", "--quiet", "--no-checkout", ".", str(checkout))
            git.lines(checkout, "checkout", "--quiet", commit)
        return cls(commit, checkout, folder)

    def kept_cache(self, title: str, start: Path | None) -> Path:
        """It is left for the next run of the script."""
        own = self.folder / f"{self.name}-{title}"
        return own if own.exists() else _new_cache(own, start)

    def scratch_cache(self, start: Path | None = None) -> Path:
        shutil.rmtree(own := self.folder / f"{self.name}-measured", ignore_errors=True)
        return _new_cache(own, start)

    def run(self, caches: Path, *arguments: str | Path, cwd: Path | None = None) -> Run:
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        output = [] if arguments[0] == "warm" else ["--json", str(report)]
        variables = {"PYTENSOR_BENCH_CACHE": str(caches), "PYTHONPATH": str(self.checkout)}
        command = [sys.executable, "-P", "-m", "pytensor_bench", *arguments, *output]
        started = time.monotonic()
        done = subprocess.run(
            command, cwd=cwd or self.folder, env=os.environ | variables, stdout=sys.stderr
        )
        seconds = time.monotonic() - started
        if not output:
            done.check_returncode()
        return Run(seconds, json.loads(report.read_bytes()) if output else None)


def _new_cache(folder: Path, start: Path | None) -> Path:
    folder.mkdir()
    for name in _BORROWED:
        (cache.root() / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(cache.root() / name)
    for name in _CARRIED:
        if start and (start / name).exists():
            shutil.copytree(start / name, folder / name)
    return folder
