"""The right answers of a user's graph, and whether a function has given them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...api.case import Problem
from ...api.errors import Rejected, describe
from ...backends.runtime import NumPy
from ...timing import guards
from . import draws, variations
from .built import Built, Unusable
from .reference import Answer, Doubt, Reference

_Solver = Callable[[Sequence[Any], int], Answer]


class Judge:
    def __init__(self, built: Built, workload: Any, twin: _Solver | None) -> None:
        """The twin gives the answer only if PyTensor's Python code can't."""
        self._built, self._tolerance, self._twin = built, workload.tolerance, twin
        self._as_written = Reference(built, is_rewritten=False)
        self.rewritten = Reference(built, is_rewritten=True, excluding=workload.excluding)
        self._doubts: dict[tuple[Reference, int], Doubt] = {}
        self._draws: dict[int, list[np.ndarray]] = {}
        self._solve, self.problem = self._first([*built.values, *built.state])
        results = zip(built.random_results, self.problem.answer, strict=True)
        self._is_random = [is_drawn and wanted is not None for is_drawn, wanted in results]
        self.has_draws = any(self._is_random)

    @cached_property
    def other_problem(self) -> Problem:
        """Other data with another answer, which exposes a result that was worked out earlier."""
        first, outside = self.problem, None
        for values in variations.of(first.inputs, len(self._built.inputs)):
            try:
                other = Problem(values, self._solve(values, 0))  # type: ignore[arg-type]
                if self._have_one_answer(first, other):
                    continue
            except Exception:
                # The variation is outside the graph's domain.
                continue
            if _not_finite(other.answer) <= _not_finite(first.answer):
                return other
            outside = outside or other
        if not (outside or self.has_draws):
            raise Unusable(
                "returns a graph whose answer does not depend on the inputs or on shared "
                "variables, so it can be constant-folded"
            )
        return first if self.has_draws or not outside else outside

    def check(self, results: Answer, problem: Problem, when: str, runtime: NumPy | None) -> None:
        """Of random results, only the dtype and the number of dimensions. A twin has no runtime."""
        if len(results) != len(problem.answer):
            raise Rejected(f"{len(results)} outputs, where the reference has {len(problem.answer)}")
        for position, (got, wanted) in enumerate(zip(results, problem.answer, strict=True)):
            if got is None or wanted is None:
                continue
            if runtime:
                got, wanted = self._in_one_width(runtime._narrowed(got), runtime._narrowed(wanted))
            for aspect in ("dtype", "ndim" if self._is_random[position] else "shape"):
                if getattr(got, aspect) != getattr(wanted, aspect):
                    raise Rejected(
                        f"{self._name(position)} has {aspect} {getattr(got, aspect)}, "
                        f"where the reference has {getattr(wanted, aspect)}"
                    )
            if self._is_random[position]:
                continue
            if (wrong := self._wrong(got, wanted, position, problem)).any():
                raise Rejected(
                    f"wrong answer {when}: {self._name(position)} has {got[wrong][0]}, where the "
                    f"reference has {wanted[wrong][0]} "
                    f"({wrong.sum()} of {wrong.size} values differ)"
                )

    def check_draws(self, draw: Callable[[int], Answer], problem: Problem, when: str) -> None:
        """`draw` is given the number of the call."""

        def many(source: Callable[[int], Answer]) -> list[np.ndarray]:
            return draws.many(source, list(problem.answer), self._is_random)

        if id(problem) not in self._draws:
            self._draws[id(problem)] = many(lambda seed: self._solve(problem.inputs, seed))
        positions = [position for position, is_drawn in enumerate(self._is_random) if is_drawn]
        for position, got, wanted in zip(
            positions, many(draw), self._draws[id(problem)], strict=True
        ):
            first = problem.answer[position]
            is_exact = first.dtype.kind not in "fc"
            usual = 0.0 if is_exact else float(np.finfo(self._narrowest(first)).eps) ** 0.5
            if not draws.differ(got, wanted, self._tolerance or usual):
                continue
            if (got == got[0]).all():
                raise Rejected("every call gave the same draws: the generator does not advance")
            raise Rejected(
                f"wrong answer {when}: the draws of {self._name(position)} have another "
                f"distribution than the reference's, in {min(len(got), len(wanted))} calls"
            )

    def _first(self, values: list[Any]) -> tuple[_Solver, Problem]:
        """Some Ops, such as xtensor's, can run only once they have been rewritten."""
        errors = []
        solvers: list[_Solver | None] = [self._as_written, self.rewritten, self._twin]
        for solve in filter(None, solvers):
            try:
                return solve, Problem(values, solve(values, 0))  # type: ignore[arg-type]
            except Exception as error:
                errors.append(error)
        raise Unusable(
            f"returns a graph that PyTensor's Python code can't run: {describe(errors[0])}. "
            "Mend the graph or its values, or give the answer with direct_numpy"
        )

    def _in_one_width(self, got: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """JAX and torch promote by their own rules, but never below the graph's own data."""
        if not got.dtype.kind == wanted.dtype.kind == "f" or got.dtype < self._narrowest(wanted):
            return got, wanted
        common = min(got.dtype, wanted.dtype)
        with np.errstate(over="ignore"):
            return got.astype(common, copy=False), wanted.astype(common, copy=False)

    def _narrowest(self, result: np.ndarray) -> np.dtype:
        """Of a result that is a float, and of the floats that it may be made from."""
        given = [getattr(each, "dtype", np.dtype(int)) for each in self.problem.inputs]
        return min([result.real.dtype, *(each for each in given if each.kind == "f")])

    def _wrong(
        self, got: np.ndarray, wanted: np.ndarray, position: int, problem: Problem
    ) -> np.ndarray:
        wrong = ~guards._close(got, wanted, self._tolerance)
        if wrong.any() and isinstance(self._solve, Reference):
            doubt = self._doubt(self._solve, problem)
            wrong &= ~self._is_within(doubt, got, position)
            if (excusable := wrong & doubt.is_unstable[position]).any():
                mended = self._doubt(self.rewritten, problem)
                wrong &= ~(excusable & self._is_within(mended, got, position))
        return np.asarray(wrong)

    def _doubt(self, reference: Reference, problem: Problem) -> Doubt:
        if (key := (reference, id(problem))) not in self._doubts:
            self._doubts[key] = reference.doubt(problem.inputs)
        return self._doubts[key]

    def _is_within(self, doubt: Doubt, got: np.ndarray, position: int) -> np.ndarray:
        wanted = np.asarray(doubt.answer[position], got.dtype)
        is_close = guards._close(got, wanted, self._tolerance)
        if got.dtype.kind not in "fc":
            return is_close
        with np.errstate(all="ignore"):
            return np.asarray(is_close | (np.abs(got - wanted) <= doubt.slack[position]))

    def _have_one_answer(self, one: Problem, other: Problem) -> bool:
        if not all(map(self._is_same, one.answer, other.answer)):
            return False
        # Both may overflow as written, and differ once they have been rewritten.
        return not _not_finite(one.answer) or all(
            map(self._is_same, self.rewritten(one.inputs), self.rewritten(other.inputs))
        )

    def _is_same(self, one: np.ndarray | None, other: np.ndarray | None) -> bool:
        if one is None or other is None:
            return True
        return one.shape == other.shape and bool(guards._close(one, other, self._tolerance).all())

    def _name(self, position: int) -> str:
        updated = [None] * len(self._built.outputs) + list(self._built.updates)
        return f"output {position}" if updated[position] is None else f"the new {updated[position]}"


def _not_finite(answer: Sequence[np.ndarray | None]) -> int:
    return sum(int((~np.isfinite(each)).sum()) for each in answer if each is not None)
