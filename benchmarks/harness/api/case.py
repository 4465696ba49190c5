"""One workload at one set of parameters: its inputs, and the answers that they must give."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import aligned_copy, identical
from .errors import Rejected
from .graphs import Graph, as_list
from .work import Work

_SEED, _OTHER_SEED = 1632, 1101


@dataclass(frozen=True)
class Problem:
    """No implementation is handed these arrays, only copies."""

    inputs: list[np.ndarray]
    answer: list[np.ndarray]


class Case:
    def __init__(self, workload: Work) -> None:
        self.workload = workload
        values = workload.values(np.random.default_rng(_SEED))
        self.names = list(values)
        self.inputs = [aligned_copy(value) for value in values.values()]
        if not identical(self.inputs, self._drawn(_SEED)):
            raise Rejected(
                "the inputs are not seeded: draw them from the generator that values() is given"
            )
        # Each backend's function, so that it is compiled once.
        self.functions: dict[Hashable, Any] = {}

    def symbolic(self) -> Graph:
        return self.workload.symbolic(dict(zip(self.names, self.inputs, strict=True)))

    def copied_inputs(self) -> list[np.ndarray]:
        return [aligned_copy(array) for array in self.inputs]

    @cached_property
    def problem(self) -> Problem:
        return self._solved(self.inputs)

    @cached_property
    def other_problem(self) -> Problem:
        """Other data with another answer, which exposes a result that was worked out earlier."""
        for inputs in self._variations():
            try:
                with np.errstate(all="ignore"):
                    other = self._solved(inputs)
            except Exception:
                # The variation is outside the workload's domain.
                continue
            if not identical(other.answer, self.problem.answer):
                return other
        raise Rejected("the answer does not depend on the inputs, so it can be constant-folded")

    def _variations(self) -> Iterator[list[np.ndarray]]:
        yield self._drawn(_OTHER_SEED)
        # For values that ignore the seed. Halving keeps signs and positive definiteness.
        yield [_like(x, x / 2) if x.dtype.kind in "fc" else x for x in self.inputs]
        yield [_like(x, x + 0.25) if x.dtype.kind in "fc" else x for x in self.inputs]
        yield [_like(x, np.roll(x, 1)) for x in self.inputs]
        yield [_like(x, ~x if x.dtype == bool else x + 1) for x in self.inputs]

    def _drawn(self, seed: int) -> list[np.ndarray]:
        values = self.workload.values(np.random.default_rng(seed))
        return [aligned_copy(value) for value in values.values()]

    def _solved(self, inputs: list[np.ndarray]) -> Problem:
        answer = self.workload.expected(*map(aligned_copy, inputs))
        return Problem(inputs, [np.array(output) for output in as_list(answer)])


def _like(original: np.ndarray, content: np.ndarray) -> np.ndarray:
    copy = aligned_copy(original)
    copy[...] = content
    return copy
