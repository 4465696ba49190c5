"""The rules that keep a benchmark honest. `settings` has those about the process."""

import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..api import graphs
from ..api.arrays import identical
from ..api.case import Problem
from ..api.errors import Rejected, Unfit
from ..api.work import Work
from . import settings


def revision_is_the_labelled_one() -> None:
    module = sys.modules["pytensor"]
    site = os.environ.get("PYTENSOR_BENCH_SITE")
    if not site or not Path(str(module.__file__)).is_relative_to(site):
        raise Unfit(f"PyTensor came from {module.__file__}, not from the revision's install")


def linker_is(function: Any, linker: str) -> None:
    found = type(function.maker.linker).__name__
    if found != linker:
        raise Rejected(f"the function was linked by {found}, not by {linker}")
    if linker == "VMLinker" and type(function.vm).__name__ != "CVM":
        raise Rejected("the C backend fell back to Python: check that g++ works")
    if linker == "VMLinker" and graphs.count_ops(function.maker.fgraph)["Scan"]:
        settings.require_extensions()


def graph_is_intact(function: Any, workload: Work) -> None:
    fgraph = function.maker.fgraph
    constant = graphs.constant_outputs(fgraph)
    if constant and (len(constant) == len(fgraph.outputs) or not workload._may_fold_some):
        raise Rejected(f"output {constant[0]} was constant-folded: no input leads to it")
    counts = graphs.count_ops(fgraph)
    for op, needed in Counter(workload.keeps).items():
        found = sum(counts[name] for name in op.split("|"))
        if found < needed:
            raise Rejected(
                f"{op} was rewritten away: the compiled graph has {found}, and needs {needed}"
            )


def answer_is_right(outputs: list[np.ndarray], problem: Problem, workload: Work, when: str) -> None:
    if len(outputs) != len(problem.answer):
        raise Rejected(f"{len(outputs)} outputs, where the reference has {len(problem.answer)}")
    for position, (got, wanted) in enumerate(zip(outputs, problem.answer, strict=True)):
        for aspect in ("dtype", "shape"):
            if getattr(got, aspect) != getattr(wanted, aspect):
                raise Rejected(
                    f"output {position} has {aspect} {getattr(got, aspect)}, "
                    f"where the reference has {getattr(wanted, aspect)}"
                )
    compared = (workload.comparable(each, problem.inputs) for each in (outputs, problem.answer))
    for position, (got, wanted) in enumerate(zip(*compared, strict=True)):
        wrong = ~_close(got, wanted, workload.tolerance)
        if wrong.any():
            raise Rejected(
                f"wrong answer {when}: output {position} has {got[wrong][0]}, where the "
                f"reference has {wanted[wrong][0]} ({wrong.sum()} of {wrong.size} values differ)"
            )


def inputs_are_unchanged(given: list[np.ndarray], problem: Problem, names: list[str]) -> None:
    for name, now, original in zip(names, given, problem.inputs, strict=True):
        if now.dtype != original.dtype:
            raise Rejected(f"input {name} has dtype {now.dtype}, where it was {original.dtype}")
        if not identical([now], [original]):
            raise Rejected(f"input {name} was overwritten")


def _close(got: np.ndarray, wanted: np.ndarray, tolerance: float | None) -> np.ndarray:
    if wanted.dtype.kind not in "fc":
        return np.asarray(got == wanted)
    tolerance = tolerance or float(np.finfo(wanted.dtype).eps) ** 0.5
    # A value near zero is a difference of typical ones, and has their rounding error. The
    # median, so that one huge value can't excuse all the others.
    sizes = np.abs(wanted[np.isfinite(wanted) & (wanted != 0)])
    typical = float(np.median(sizes)) if sizes.size else 0.0
    return np.asarray(np.isclose(got, wanted, tolerance, tolerance * typical, equal_nan=True))
