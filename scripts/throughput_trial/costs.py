"""What verdicts cost on real commits, and after an edit to a work tree."""

import random
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytensor_bench.system import cache, cores
from scripts.calibration.laboratory import selecting
from scripts.signature_trial.editing import Edit, begin, swap
from scripts.signature_trial.soundness import Row
from scripts.throughput_trial.tools import Run, Tool
from scripts.upstream import Upstream

_CALLS = "-b", r"\.time_"
# So that only the verdict rule ends a series' pairs.
_NO_LIMIT = "--budget", "3h"
_VERDICTS = ("slower", "faster", "unchanged", "broken", "fixed")
_SAMPLE_OF_C, _MOST_CORE_SECONDS = 20, 1.5
_NUMBA = "link/numba/dispatch"
# Each leaves its series' time alone, and changes code that the series runs.
_EDITS = (
    Edit(
        "C", "overhead.Exp.time_c(True)", begin("compile/executor.py", "Function.__call__", "pass")
    ),
    Edit(
        "one Op on Numba",
        "kernels.CumulativeSum.time_numba(16)",
        swap(f"{_NUMBA}/extra_ops.py", "return np.cumsum(x)", "total = np.cumsum(x); return total"),
    ),
    Edit(
        "one of a graph's Ops on Numba",
        "kernels.CholeskyGradient.time_numba(4)",
        begin(f"{_NUMBA}/linalg/decomposition/cholesky.py", "cholesky_impl.impl", "unused = 0"),
    ),
    Edit(
        "a rewrite, for a model on Numba",
        "models.Radon.time_numba",
        begin("tensor/rewriting/elemwise.py", "FusionOptimizer.apply", "unused = 0"),
    ),
)


def of_commits(old: Tool, new: Tool, repo: Path, commits: Sequence[str]) -> Iterator[Row]:
    """The oldest first, or a base's caches would hold a later head's code."""
    warmed: dict[Tool, Path] = {}
    for commit in commits:
        sides = f"{commit}^", commit, "--repo", repo
        rates = {}
        for tool in (old, new):
            warmed[tool] = tool.kept_cache(commit, warmed.get(tool))
            tool.run(warmed[tool], "warm", f"{commit}^", "--repo", repo, *_CALLS)
            caches = tool.scratch_cache(warmed[tool])
            signed = tool.run(caches, "affected", *sides, *_CALLS)
            paired = tool.run(caches, "compare", *sides, "--affected", *_CALLS, *_NO_LIMIT)
            differing = [row["benchmark"] for row in paired.rows if row["differs"]]
            verdicts = sum(row["verdict"] in _VERDICTS for row in paired.rows)
            seconds = signed.seconds + paired.seconds
            rates[tool] = 60 * verdicts / seconds
            figure = f"{verdicts} verdicts on {len(differing)} calls in {seconds:.0f} s"
            yield f"{commit}, {tool.name}", figure, "", True
        ratio = rates[new] / rates[old]
        yield f"{commit}, verdicts a minute", f"{ratio:.1f}x", "at least 5x", ratio >= 5
        yield f"{commit}, where the time goes", _split(signed, paired), "", True
        if commit == commits[0]:
            again = new.run(caches, "compare", *sides, *selecting(differing), *_NO_LIMIT)
            yield _unchanged(f"{commit}, the same calls", again)
            on_c = [row["benchmark"] for row in paired.rows if _runs_on_c(row)]
            sample = selecting(random.Random(0).sample(on_c, _SAMPLE_OF_C))
            runs = [new.run(caches, "compare", *sides, *sample, *_NO_LIMIT) for _ in range(2)]
            yield _unchanged(f"{commit}, {_SAMPLE_OF_C} calls on C at random", runs[1])
        caches = new.scratch_cache(warmed[new])
        new.run(caches, "affected", *sides, *selecting(differing))
        floor = new.run(caches, "warm", commit, "--repo", repo, *selecting(differing)).seconds
        figure = f"{floor:.0f} s, and the whole took {seconds / floor:.1f}x that"
        yield f"{commit}, compiling what is new once", figure, "", True


def of_edits(old: Tool, new: Tool, upstream: Upstream, start: str) -> Iterator[Row]:
    """The second comparison, which follows the edit."""
    seconds = {}
    for tool in (old, new):
        caches = tool.scratch_cache(cache.root())
        for edit in _EDITS:
            command = "compare", "main", ".", *selecting([edit.series])
            upstream.git("checkout", "--force", "-B", "main", start)
            upstream.append("pytensor/printing.py", "FIRST = 1", "A first edit")
            upstream.git("reset", start)
            tool.run(caches, *command, cwd=upstream.path)
            edit.change.make(upstream.path)
            seconds[tool, edit.name] = tool.run(caches, *command, cwd=upstream.path).seconds
    for edit in _EDITS:
        before, after = seconds[old, edit.name], seconds[new, edit.name]
        figure = f"{after:.1f} s for {before:.1f} s, or {after / before:.2f}"
        yield f"after an edit: {edit.name}", figure, "at most a third", after <= before / 3


def _split(signed: Run, paired: Run) -> str:
    """A first pair costs more than the later ones by what it has compiled."""
    costs = [row["core_seconds"] for row in paired.rows if row["core_seconds"][1:]]
    compiling = sum(own[0] - statistics.median(own[1:]) for own in costs) / cores.for_timing()
    return (
        f"signatures {signed.seconds:.0f} s, compiling {compiling:.0f} s, "
        f"preparing and timing {paired.seconds - compiling:.0f} s"
    )


def _unchanged(title: str, run: Run) -> Row:
    costs = [sum(row["core_seconds"]) for row in run.rows if row["verdict"] == "unchanged"]
    median = statistics.median(costs)
    figure = f"{median:.2f} core-seconds for the median of {len(costs)} unchanged"
    return (
        f"{title}, all warm",
        figure,
        f"at most {_MOST_CORE_SECONDS}",
        median <= _MOST_CORE_SECONDS,
    )


def _runs_on_c(row: dict[str, Any]) -> bool:
    return ".time_c" in row["benchmark"] and row["verdict"] == "identical"
