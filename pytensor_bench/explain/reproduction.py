"""A script that needs only PyTensor, and what it printed on each side of a change."""

import contextlib
import math
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.worker import BrokenError
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from pytensor_bench.system import programs

_RUNS = 3
_LAST_LINE = re.compile(r"PyTensor \S+: ([\d,.]+) microseconds a call")


class _Run(NamedTuple):
    # Infinite if it failed.
    microseconds: float
    text: str


@dataclass
class Reproduction:
    # None for a series that is not a call of a compiled function.
    script: str | None = None
    # These two are by each side's label.
    printed: dict[str, str] = field(default_factory=dict)
    versions: dict[str, dict[str, str]] = field(default_factory=dict)


def of(series: Series, base: Target, head: Target) -> Reproduction:
    """The script is really run, so that nobody is sent one that does not work."""
    found, timed = Reproduction(), catalogue.timed(head, series)
    # Across a change of dependencies, both sides are one commit.
    eras = {side: side.era.name for side in (base, head)}
    differ_by_era = base.label == head.label and eras[base] != eras[head]
    labels = {
        side: f"{side.label} with {era}" if differ_by_era else side.label
        for side, era in eras.items()
    }
    for side, label in labels.items():
        with WorkerPool(side) as pool:
            pool.attempt(catalogue.as_on(side, timed), lambda worker: worker.prepare(timed))
            with contextlib.suppress(BrokenError):
                found.versions[label] = pool.worker(timed).ask("versions") | pool.versions
                found.script = found.script or pool.worker(timed).ask("script", name=timed.name)
    if found.script:
        runs: dict[str, list[_Run]] = defaultdict(list)
        for side, label in [*labels.items()] * _RUNS:
            if all(run.microseconds < math.inf for run in runs[label]):
                runs[label].append(_run(found.script, timed, side))
        best = {label: min(each) for label, each in runs.items()}
        found.printed = {label: run.text for label, run in best.items()}
        if min(best.values()).microseconds == math.inf:
            found.script = None
    return found


def _run(script: str, series: Series, target: Target) -> _Run:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "script.py").write_text(script, encoding="utf-8")
        try:
            done = subprocess.run(
                [target.python, "script.py"],
                cwd=scratch,
                env=target.variables(series.layer),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=series.timeout,
            )
        except subprocess.TimeoutExpired:
            return _Run(math.inf, f"no end within {series.timeout:.0f} s")
    timed = _LAST_LINE.search(done.stdout)
    if done.returncode or not timed:
        return _Run(math.inf, programs.describe_exit(done.returncode))
    return _Run(float(timed[1].replace(",", "")), timed[0])
