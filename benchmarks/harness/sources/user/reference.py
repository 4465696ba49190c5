"""A graph's answer by each Op's Python code, and how far a right answer may lie from it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...api import compat
from ...api.arrays import copy_of
from ...api.libraries import pytensor
from .built import Built
from .results import as_array

_NOISY_RUNS = 4
# None for a result that is no array, such as a generator.
Answer = list[np.ndarray | None]


@dataclass(frozen=True)
class Doubt:
    """For each result, and each of its elements."""

    answer: Answer
    # What rounding in another order could change.
    slack: list[Any]
    # Where the graph overflows, or rounding decides a branch. Rewrites may mend that.
    is_unstable: list[Any]


class Reference:
    """A pure function: shared variables are its last inputs, and updates its last outputs."""

    def __init__(self, built: Built, is_rewritten: bool, excluding: Sequence[str] = ()) -> None:
        self._built, self._is_rewritten, self._excluding = built, is_rewritten, excluding
        # Is given each float that depends on the inputs, and returns what takes its place.
        self._visit: Callable[[Any], Any] | None = None

    def __call__(self, values: Sequence[Any], seed: int = 0) -> Answer:
        return self._run(values, seed)

    def doubt(self, values: Sequence[Any]) -> Doubt:
        """Run it again with every float shaken, and scale the answer's movement down to rounding.

        The shaking is far larger than rounding, so that a jump at a branch shrinks to nothing.
        """
        answer = self(values)
        is_strained, coarsest = self._survey(values)
        spreads = self._spreads(values, answer, coarsest**-0.5)
        # That can leave the graph's domain, as where a matrix is nearly singular.
        gentle = self._spreads(values, answer, coarsest**-0.25)
        slack, is_unstable = [], []
        for wanted, spread, small in zip(answer, spreads, gentle, strict=True):
            slack.append(np.where(np.isnan(spread), small, spread * coarsest**0.25))
            size = 0 if wanted is None else np.abs(wanted.astype(complex))
            is_unstable.append(is_strained | ~(spread <= size * coarsest**0.25))
        return Doubt(answer, slack, is_unstable)

    def _survey(self, values: Sequence[Any]) -> tuple[bool, float]:
        """Whether any value leaves the range of its dtype, and the largest machine epsilon."""
        troubles, epsilons = [], [np.finfo(float).eps]

        def look(array: Any) -> Any:
            epsilons.append(np.finfo(array.dtype).eps)
            troubles.append(not np.isfinite(array).all())
            return array

        self._visited(values, look, lambda *_: troubles.append(True))
        return any(troubles), float(max(epsilons))

    def _spreads(self, values: Sequence[Any], answer: Answer, epsilons: float) -> list[Any]:
        """NaN where no run gave a number."""
        rng = np.random.default_rng(0)

        def shake(array: Any) -> Any:
            noise = rng.normal(0, epsilons * float(np.finfo(array.dtype).eps), array.shape)
            shaken = np.asarray(array * (1 + noise), array.dtype)
            return shaken if isinstance(array, np.ndarray) else shaken[()]

        spreads: list[Any] = [np.nan] * len(answer)
        for _ in range(_NOISY_RUNS):
            for position, got in enumerate(self._visited(values, shake)):
                wanted = answer[position]
                if got is not None and wanted is not None and got.shape == wanted.shape:
                    with np.errstate(all="ignore"):
                        moved = np.abs(got.astype(complex) - wanted)
                    moved = np.where(np.isfinite(moved), moved, np.nan)
                    spreads[position] = np.fmax(spreads[position], moved)
        return spreads

    def _visited(
        self, values: Sequence[Any], visit: Callable[[Any], Any], on_trouble: Any = lambda *_: None
    ) -> Answer:
        self._visit = visit
        try:
            with contextlib.suppress(Exception):
                return self._run([*map(self._on_value, values)], 0, on_trouble)
            return []
        finally:
            self._visit = None

    def _on_value(self, value: Any) -> Any:
        if not self._visit or getattr(value, "dtype", np.dtype(int)).kind not in "fc":
            return value
        if isinstance(value, np.ndarray | np.generic):
            return self._visit(value)
        sparse = value.copy()
        sparse.data = self._visit(sparse.data)
        return sparse

    def _after_node(self, node: Any, storage_map: dict[Any, list[Any]], **_: Any) -> None:
        if self._visit and node in self._moving:
            for cell in map(storage_map.__getitem__, node.outputs):
                cell[0] = self._on_value(cell[0])

    @cached_property
    def _moving(self) -> set[Any]:
        """The other nodes are folded, by this same code, before any backend sees them."""
        fgraph = self._function.maker.fgraph
        reached = set(fgraph.inputs)
        for node in fgraph.toposort():
            if reached.intersection(node.inputs):
                reached.update([node, *node.outputs])
        return reached

    @cached_property
    def _function(self) -> Any:
        built = self._built
        mode = compat.python_mode(self._is_rewritten, callback=self._after_node)
        if self._is_rewritten:
            mode = mode.including(*built.graph.including).excluding(*self._excluding)
        stand_ins = {each: each.type() for each in (*built.shared, *built.generators)}
        inputs = [*built.inputs, *stand_ins.values()]
        return pytensor.function(
            inputs, built.results, givens=stand_ins, mode=mode, on_unused_input="ignore"
        )

    def _run(self, values: Sequence[Any], seed: int, on_trouble: Any = lambda *_: None) -> Answer:
        function = self._function
        generators = [np.random.default_rng(0) for _ in self._built.generators]
        arguments = with_new_generators([*map(copy_of, values), *generators], seed)
        with np.errstate(all="call", call=on_trouble):
            results = function(*arguments)
        return [*map(as_array, results, self._built.results)]


def with_new_generators(values: Sequence[Any], *seed: int) -> list[Any]:
    return [
        np.random.default_rng([place, *seed]) if isinstance(each, np.random.Generator) else each
        for place, each in enumerate(values)
    ]
