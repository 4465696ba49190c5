"""A trial of a user's graph, which may have state, draws, and inputs that are no arrays."""

import contextlib
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...api.arrays import copy_of, is_same
from ...api.case import Problem
from ...api.errors import Rejected, Skipped
from ...api.graphs import as_list
from ...backends.implementations import Direct, Implementation, Unwrapped, named
from ...timing import placement
from ...timing.batches import Batches
from ..trial import Trial
from .built import is_generator
from .case import UserCase
from .reference import Answer, with_new_generators
from .results import as_array


class UserTrial(Trial):
    def __init__(self, case: UserCase, implementation: Implementation) -> None:
        self._built, self._judge = case.built, case.judge
        are_arrays = all(isinstance(each, np.ndarray) for each in case.problem.inputs)
        has_state = self._built.updates or self._built.generators
        if isinstance(implementation, Unwrapped) and (has_state or not are_arrays):
            raise Skipped("only the wrapper keeps its state, and converts its inputs")
        twin = named("direct_numpy")
        if not isinstance(implementation, Direct) and twin.is_offered_by(type(case.workload)):
            # It is the one answer that does not come from PyTensor.
            UserTrial(case, twin)
        with _blaming(case, implementation):
            super().__init__(case, implementation)

    def sample(self) -> float:
        """Each starts from the first state, so that a long run does not drift into other work."""
        self._start_again()
        return super().sample()

    def verify(self) -> None:
        self._start_again()
        with _blaming(self._case, self._implementation):
            self._check(self._case.problem, self._arguments, "after many calls")

    def _share_inputs(self, folder: Path) -> None:
        def shared(value: Any) -> Any:
            is_array = isinstance(value, np.ndarray)
            return placement.shared_copy(value, folder) if is_array else copy_of(value)

        self._arguments = self._placed(self._case.problem, shared)
        self.batches._rebind(self._named_arguments())

    def _placed(self, problem: Problem, copy: Callable[[Any], Any] = copy_of) -> list[Any]:
        """It also gives the shared variables their values."""
        count, place = len(self._built.inputs), self._implementation.place
        values = [copy(value) for value in problem.inputs]
        for variable, value in zip(self._built.shared, values[count:], strict=True):
            variable.set_value(value, borrow=True)
        del values[count:]
        if isinstance(self._implementation, Unwrapped) and self._implementation.backend.mode_name:
            values += [each.storage[0] for each in self._compiled.input_storage[count:]]
        return [place(each) if isinstance(each, np.ndarray) else each for each in values]

    def _check(self, problem: Problem, arguments: list[Any], when: str) -> Any:
        count, first = len(self._built.inputs), self._case.problem
        is_twin = isinstance(self._implementation, Direct)
        if is_twin and not all(map(is_same, problem.inputs[count:], first.inputs[count:])):
            return None
        self._reset(problem, arguments)
        result = self._call(arguments)
        self._require_unchanged(problem, arguments)
        self._judge.check(self._results(result), problem, when, None if is_twin else self._runtime)
        if self._judge.has_draws:
            self._judge.check_draws(lambda n: self._draw(problem, arguments, n), problem, when)
        return result

    def _spelt_out(self, result: Any) -> Batches:
        self._arguments = self._placed(self._case.problem)
        return super()._spelt_out(result)

    @property
    def _compiled(self) -> Any:
        return self._case.functions.get(getattr(self._implementation, "backend", None))

    def _narrowed(self, value: Any) -> Any:
        return value if isinstance(self._implementation, Direct) else self._runtime._narrowed(value)

    def _start_again(self) -> None:
        self._reset(self._case.problem, self._arguments)
        self.batches._rebind(self._named_arguments())

    def _reset(self, problem: Problem, arguments: list[Any]) -> None:
        """Undo what calls have done."""
        built = self._built
        for place in np.flatnonzero(built.may_be_overwritten):
            value = copy_of(problem.inputs[place])
            is_array = isinstance(value, np.ndarray)
            arguments[place] = self._implementation.place(value) if is_array else value
        for variable, value in zip(built.shared, problem.inputs[len(built.inputs) :], strict=True):
            if variable in built.updates:
                variable.set_value(copy_of(value), borrow=True)

    def _draw(self, problem: Problem, arguments: list[Any], number: int) -> Answer:
        """A generator that the function updates is left to it, and any other gets a new seed."""
        self._reset(problem, arguments)
        given = self._compiled.maker.inputs if self._compiled else ()
        for place, each in enumerate(given):
            if each.implicit and is_generator(each.variable) and each.update is None:
                cell = self._compiled.input_storage[place].storage
                cell[0] = _like(cell[0], np.random.default_rng([place, number, 1]))
        return self._results(self._call(with_new_generators(arguments, number, 1)))

    def _results(self, result: Any) -> Answer:
        built = self._built
        outputs = as_list(result) if built.outputs else []
        if len(outputs) != len(built.outputs):
            raise Rejected(f"{len(outputs)} outputs, where the reference has {len(built.outputs)}")
        outputs += [each.container.storage[0] for each in built.updates]
        pairs = zip(outputs, built.results, strict=True)
        return [as_array(output, variable, self._runtime.fetch) for output, variable in pairs]

    def _require_unchanged(self, problem: Problem, arguments: list[Any]) -> None:
        built = self._built
        held = [*arguments[: len(built.inputs)], *(v.container.storage[0] for v in built.shared)]
        names = [*self._case.names, *built.shared]
        may_change = [*built.may_be_overwritten, *(v in built.updates for v in built.shared)]
        for name, now, was, is_free in zip(names, held, problem.inputs, may_change, strict=True):
            now = self._runtime.fetch(now) if isinstance(was, np.ndarray) and not is_free else now
            if not (is_free or is_same(self._narrowed(now), self._narrowed(was))):
                raise Rejected(f"input {name} was overwritten")


def _blaming(case: Any, implementation: Implementation) -> Any:
    """PyTensor has no part in a direct implementation."""
    if isinstance(implementation, Direct):
        return case.workload._blaming(implementation.method)
    return contextlib.nullcontext()


def _like(held: Any, generator: np.random.Generator) -> Any:
    """JAX holds a generator as a dict with its key."""
    if not isinstance(held, dict):
        return generator
    return importlib.import_module("pytensor.link.jax.dispatch").jax_typify(generator)
