"""Which PyMC a revision gets. Its declared bounds are tighter than its code, so it is tried."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from pytensor_bench.environments import compiler
from pytensor_bench.environments.packages import pymc_settings
from pytensor_bench.environments.stacks import Stack
from pytensor_bench.revisions.revision import Revision
from pytensor_bench.system import cache, programs
from pytensor_bench.system.errors import UnavailableError
from pytensor_bench.system.storage import write_atomically

_TRIAL = """
import numpy, pymc
with pymc.Model() as model:
    pymc.Normal("seen", pymc.Normal("mean", shape=2), pymc.HalfNormal("spread"), observed=[0, 1])
    point = {"mean": numpy.zeros(2), "spread_log__": numpy.zeros(())}
    pymc.NUTS(initial_point=point, compile_kwargs={"mode": "FAST_COMPILE"}).step(point)
"""
_PIN = "pymc=="


@dataclass(frozen=True)
class Choice:
    revision: Revision
    stack: Stack
    # Where the outcome of each trial is kept.
    folder: Path
    # The environment of a process with that PyMC.
    variables: Callable[[str], Mapping[str, str]]

    def version(self) -> str:
        """The user's choice, or else the revision's own."""
        candidates = [chosen] if (chosen := chosen_in(self.stack)) else self.candidates()
        if found := next((each for each in candidates if not self.trouble(each)), None):
            return found
        raise UnavailableError(
            f"PyMC {candidates[0]} does not run on {self.revision.label}: "
            f"{self.trouble(candidates[0])}. "
            "Use another revision, or name another PyMC with --base-with or --head-with."
        )

    def candidates(self) -> list[str]:
        """The one for its release, the next, and the one before."""
        table = pymc_settings()["releases"]
        place = max(0, sum(Version(first) <= self.revision.version for first in table) - 1)
        versions = list(table.values())
        return [versions[each] for each in (place, place + 1, place - 1) if 0 <= each < len(table)]

    def trouble(self, version: str) -> str:
        """Empty if a small model is sampled. A failed install is raised, since that can pass."""
        if Version(self.stack.era.python) < Version(_python_for(version)):
            return f"it needs Python {_python_for(version)}"
        variables = self.variables(version)
        mark = self.folder / f"pymc-{cache.digest(_TRIAL, variables['PYTHONPATH'])}"
        if not mark.exists():
            write_atomically(mark, self._tried(variables))
        return mark.read_text(encoding="utf-8")

    def _tried(self, variables: Mapping[str, str]) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(
                [self.stack.python, "-c", _TRIAL],
                cwd=scratch,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        if not done.returncode:
            return ""
        compiler.require_fit_machine(self.stack)
        if done.returncode < 0:
            raise UnavailableError(f"PyMC's trial {programs.describe_exit(done.returncode)}.")
        after_frames = done.stderr.rpartition("Traceback")[2].splitlines()[1:]
        error = next((line for line in after_frames if line[:1].strip()), "it failed")
        return error.partition(" (/")[0].rstrip(".")


def chosen_in(stack: Stack) -> str | None:
    pins = (text for text in reversed(stack.layer_requirements) if text.startswith(_PIN))
    return next((text.removeprefix(_PIN) for text in pins), None)


def between(one: str, other: str) -> Iterator[str]:
    """What might run wherever either does. No PyMC runs on both sides of PyTensor 3.0."""
    low, high = sorted(map(Version, (one, other)))
    if low.major == high.major:
        inside = (
            each for each in pymc_settings()["releases"].values() if low < Version(each) < high
        )
        yield from dict.fromkeys([one, other, *inside])


def _python_for(version: str) -> str:
    return pymc_settings()["majors"].get(str(Version(version).major), {}).get("python", "3")
