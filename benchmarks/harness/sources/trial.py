"""One implementation of one case: compiled, verified, warm, and ready for the clock."""

from pathlib import Path
from typing import Any

import numpy as np

from ..api.arrays import aligned_copy, identical
from ..api.case import Case, Problem
from ..api.errors import Rejected
from ..api.graphs import as_list
from ..api.libraries import torch
from ..backends.implementations import Implementation
from ..timing import guards, instructions, placement, settings
from ..timing.batches import Batches


class Trial:
    def __init__(self, case: Case, implementation: Implementation) -> None:
        settings.require_variables()
        self._case = case
        self._implementation = implementation
        self._runtime = implementation.runtime
        self._function = implementation.build(case)
        self._by_keyword = case.workload.by_keyword and implementation.role == "backend"
        self._arguments = self._placed(case.problem)
        first = self._check(case.problem, self._arguments, "on the first call")
        self._check(case.other_problem, self._placed(case.other_problem), "on other data")
        self._runtime.check_device()
        settings.verify()
        self.batches = self._spelt_out(first)

    def sample(self) -> float:
        if not instructions.are_counted():
            placement.move_heap()
        return self.batches.sample()

    def verify(self) -> None:
        result = self._check(self._case.problem, self._arguments, "after many calls")
        if self._case.workload.is_random and identical(
            self._fetched(result), self._fetched(self._call(self._arguments))
        ):
            raise Rejected("two calls gave the same draws: the generator does not advance")

    def check(self) -> None:
        # Warming up has made the many calls.
        self.verify()

    def _share_inputs(self, folder: Path) -> None:
        copies = (placement.shared_copy(array, folder) for array in self._case.inputs)
        self._arguments = [self._implementation.place(copy) for copy in copies]
        self.batches._rebind(self._named_arguments())

    def _named_arguments(self) -> dict[str, Any]:
        return {f"argument_{position}": each for position, each in enumerate(self._arguments)}

    def _placed(self, problem: Problem) -> list[Any]:
        return [self._implementation.place(aligned_copy(array)) for array in problem.inputs]

    def _call(self, arguments: list[Any]) -> Any:
        if self._by_keyword:
            return self._function(**dict(zip(self._case.names, arguments, strict=True)))
        return self._function(*arguments)

    def _fetched(self, result: Any) -> list[np.ndarray]:
        return [self._runtime.fetch(output) for output in as_list(result)]

    def _check(self, problem: Problem, arguments: list[Any], when: str) -> Any:
        for _ in range(self._case.workload.calls_to_settle):
            result = self._call(arguments)
        outputs = self._fetched(result)
        guards.inputs_are_unchanged(self._fetched(arguments), problem, self._case.names)
        guards.answer_is_right(outputs, problem, self._case.workload, when)
        return result

    def _spelt_out(self, result: Any) -> Batches:
        """Spell the call out, so that the loop holds nothing that a caller's own code wouldn't."""
        variables = list(self._named_arguments())
        passed = variables
        if self._by_keyword:
            passed = [
                f"{key}={name}" for key, name in zip(self._case.names, variables, strict=True)
            ]
        given = {"function": self._function, "torch": torch} | self._named_arguments()
        return Batches(self._runtime.blocking(f"function({', '.join(passed)})", result), given)
