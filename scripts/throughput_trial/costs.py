"""What verdicts cost on real commits, and after an edit to a work tree."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from pytensor_bench.system import cache
from scripts.calibration.laboratory import selecting
from scripts.signature_trial.editing import Edit, begin, swap
from scripts.signature_trial.soundness import Row
from scripts.throughput_trial.tools import Run, Tool
from scripts.upstream import Upstream

# As the gate's action has them.
_GATE = "--affected", "--soft-limit", "3m"
_OPEN = "inconclusive", "unmeasured"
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


def of_commits(
    old: Tool, new: Tool, repo: Path, commits: Sequence[str], raced: Collection[str]
) -> Iterator[Row]:
    """The oldest first, or a base's caches would hold a later head's code."""
    caches: dict[Tool, Path] = {}
    for commit in commits:
        seconds = {}
        for tool in (new, old) if commit in raced else (new,):
            # The last head is often this base, so little is left to warm.
            warmed = tool.kept_cache(commit, caches.get(tool))
            tool.run(warmed, "warm", f"{commit}^", "--repo", repo)
            caches[tool] = tool.scratch_cache(warmed)
            sides = f"{commit}^", commit, "--repo", repo
            done = tool.run(caches[tool], "compare", *sides, *_GATE)
            seconds[tool] = done.seconds
            yield _judged(f"{commit}, {tool.name}", done, tool is new)
        if commit in raced:
            ratio = seconds[new] / seconds[old]
            yield f"{commit}, over {old.name}", f"{ratio:.2f}", "at most 0.5", ratio <= 0.5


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


def _judged(title: str, run: Run, has_target: bool) -> Row:
    rows = [row for row in run.rows if row["differs"] or row["samples"]]
    counts = ", ".join(f"{n} {word}" for word, n in Counter(r["verdict"] for r in rows).items())
    unjudged = sum(row["verdict"] in _OPEN and not row.get("bound") for row in rows)
    figure = (
        f"{run.seconds:.0f} s for {len(rows)} series ({counts}); {unjudged} without a verdict or "
        f"a bound; the report's bound is {run.report.get('bound')}"
    )
    return title, figure, "none without" * has_target, not (has_target and unjudged)
