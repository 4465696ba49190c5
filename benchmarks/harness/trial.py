"""One implementation of one case: compiled, verified, warm, and ready for the clock."""

import time
import timeit
from typing import Any

import numpy as np

from . import guards
from .arrays import aligned_copy, identical
from .case import Case, Problem
from .errors import Rejected
from .graphs import as_list
from .implementations import Implementation
from .libraries import torch

# A batch is long enough that asv's and our own Python around it is under 1% of its time.
_BATCH_SECONDS = 1e-3
_WARM_UP_BATCHES = 3


class Trial:
    def __init__(self, case: Case, implementation: Implementation) -> None:
        guards.environment_is_ours()
        self._case = case
        self._implementation = implementation
        self._runtime = implementation.runtime
        self._function = implementation.build(case)
        self._by_keyword = case.workload.by_keyword and implementation.role == "backend"
        self._arguments = self._placed(case.problem)
        first = self._check(case.problem, self._arguments, "on the first call")
        self._check(case.other_problem, self._placed(case.other_problem), "on other data")
        self._runtime.check_device()
        self._timer = self._make_timer(first)
        self.calls_per_batch = 1
        for _ in range(_WARM_UP_BATCHES):
            self.calls_per_batch = max(1, round(_BATCH_SECONDS / self.sample()))

    def run_batch(self) -> float:
        return self._timer.timeit(self.calls_per_batch)

    def sample(self) -> float:
        """Seconds for one call, after a batch that brings the caches back if calls are short."""
        if self.calls_per_batch > 1:
            self.run_batch()
        return self.run_batch() / self.calls_per_batch

    def verify(self) -> None:
        result = self._check(self._case.problem, self._arguments, "after many calls")
        if self._case.workload.is_random and identical(
            self._fetched(result), self._fetched(self._call(self._arguments))
        ):
            raise Rejected("two calls gave the same draws: the generator does not advance")

    def check(self) -> None:
        # Warming up has made the many calls.
        self.verify()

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

    def _make_timer(self, result: Any) -> timeit.Timer:
        """Spell the call out, so that the loop holds nothing that a caller's own code wouldn't."""
        variables = [f"argument_{position}" for position in range(len(self._arguments))]
        passed = variables
        if self._by_keyword:
            passed = [
                f"{key}={name}" for key, name in zip(self._case.names, variables, strict=True)
            ]
        return timeit.Timer(
            self._runtime.blocking(f"function({', '.join(passed)})", result),
            setup=f"function, {', '.join(variables)} = given",
            timer=time.perf_counter,
            globals={"given": [self._function, *self._arguments], "torch": torch},
        )
