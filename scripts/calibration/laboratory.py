"""A copy of PyTensor in which chosen functions waste work, and a workspace for measuring it."""

import ast
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pytensor_bench.cli.init import init
from pytensor_bench.reports.comparison import exactly
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from scripts.upstream import EXECUTOR, Upstream

_RELEASE = "3.4.1"
_TABLE = "pytensor/compile/wasted.py"
_HOOK = """
from pytensor.compile.wasted import STEPS as _STEPS
_initialise = Function.__init__
def _initialise_with_waste(self, *args, **kwargs):
    _initialise(self, *args, **kwargs)
    names = ",".join(str(each.name) for each in self.maker.fgraph.inputs)
    self._wasted = (None,) * _STEPS.get(f"{type(self.maker.linker).__name__} {names}", 0)
Function.__init__ = _initialise_with_waste
"""
SHORT_C, SHORT_NUMBA = "overhead.Exp.time_c(True)", "overhead.Exp.time_numba(True)"
SCAN = "algorithms.Fibonacci.time_numba(1000)"
# How the patch tells a series' function from the others, and a first guess at 5% of it in steps.
_VICTIMS = {
    SHORT_C: ("VMLinker x", 30),
    SHORT_NUMBA: ("NumbaLinker x", 30),
    SCAN: ("NumbaLinker b", 300),
}
_GUESSES_IN_A_PROBE = 8


class Laboratory:
    def __init__(self, folder: Path) -> None:
        self.upstream = Upstream(folder / "pytensor")
        self.upstream.release(_RELEASE)
        self._add_hook()
        # Everything is measured against this, which has the loop and takes no step in it.
        self.base = self.slowed({}, "Add a loop that wastes nothing")
        self.forget()

    def slowed(self, steps: Mapping[str, int], subject: str) -> str:
        """Commit a copy whose `Function.__call__` takes that many idle steps for each series."""
        table = {_VICTIMS[series][0]: count for series, count in steps.items()}
        (self.upstream.path / _TABLE).write_text(f"# {subject}\nSTEPS = {table}\n")
        return self.upstream.commit(subject)

    def steps_for_doubling(self, victims: Iterable[str], *options: str) -> dict[str, float]:
        """From a slowdown so large that the noise hardly matters. The cost of steps is linear."""
        steps = {series: _VICTIMS[series][1] * _GUESSES_IN_A_PROBE for series in victims}
        head = self.slowed(steps, "Waste a great deal")
        rows = self.compare(head, steps, *options)
        self.slowed({}, "Waste nothing again")
        return {series: steps[series] / (rows[series]["ratio"] - 1) for series in steps}

    def compare(self, head: str, series: Iterable[str], *options: str) -> dict[str, Any]:
        report = self.bench("compare", self.base, head, *selecting(series), *options, "--fresh")
        return {row["benchmark"]: row for row in report["results"]}

    def forget(self) -> None:
        """Move to a new workspace, so that the next command can reuse no pair."""
        self.workspace = Path(tempfile.mkdtemp(dir=self.upstream.path.parent))
        with contextlib.redirect_stdout(None):
            init(self.workspace, str(self.upstream.path))

    def bench(self, *arguments: str) -> Any:
        """Run our command as a user would, and return its JSON report."""
        file = self.workspace / "report.json"
        file.unlink(missing_ok=True)
        done = self.run("pytensor_bench", *arguments, "--json", str(file))
        if not file.exists():
            raise BenchError(f"pytensor-bench {arguments[0]} failed: {done.stderr[-2000:]}")
        return json.loads(file.read_bytes())

    def run(self, module: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
        command = [sys.executable, "-m", module, *arguments]
        return subprocess.run(command, cwd=self.workspace, capture_output=True, text=True)

    def _add_hook(self) -> None:
        path = self.upstream.path / EXECUTOR
        source = path.read_text(encoding="utf-8")
        call = next(
            node
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.FunctionDef) and node.name == "__call__"
        )
        lines = source.split("\n")
        first_statement = call.body[1 if ast.get_docstring(call) else 0]
        lines.insert(first_statement.lineno - 1, "        for _ in self._wasted: pass")
        patched = "\n".join(lines).replace("__slots__ = (", '__slots__ = ("_wasted",', 1)
        path.write_text(patched + _HOOK, encoding="utf-8")


def selecting(series: Iterable[str]) -> list[str]:
    return [word for name in series for word in exactly(name)]


class Stopwatch:
    """Says how each trial went, and keeps what it took."""

    def __init__(self, title: str) -> None:
        self._title = title
        self.seconds: list[float] = []
        self._started = time.monotonic()

    def start(self) -> None:
        self._started = time.monotonic()

    def stop(self, outcome: str) -> None:
        self.seconds.append(time.monotonic() - self._started)
        console.note(f"{self._title}, {len(self.seconds)}: {outcome} ({self.seconds[-1]:.0f} s)")

    def __str__(self) -> str:
        ordered = sorted(self.seconds)
        return f"{ordered[len(ordered) // 2]:.0f} s, at most {ordered[-1]:.0f} s"
