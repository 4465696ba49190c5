"""How long `affected` takes after an edit, as a user runs it."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scripts.signature_trial.editing import Edit
from scripts.signature_trial.soundness import Row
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
