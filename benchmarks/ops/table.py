"""A class whose parameter names one row of its table."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..harness import Skip, Values, Workload

Inputs = Mapping[str, Callable[[np.random.Generator], ArrayLike]]


@dataclass(frozen=True)
class Row:
    graph: Callable[..., Any]
    reference: Callable[..., Any] | None = None
    keeps: str = ""
    skips: Sequence[Skip] = ()


Rows = Mapping[str, Row]


class _Table(Workload):
    """A row's graph names its inputs. Without a reference, it is run on NumPy's arrays as well.

    Its `keeps` has the Ops that must survive rewriting, with spaces between them.
    """

    inputs: Inputs = {}
    rows: Rows = {}
    param_names = ["op"]
    op: str
    # The other backends hand each of these Ops to their own library.
    _backends: tuple[str, ...] = ("c", "numba")

    def __init_subclass__(cls) -> None:
        cls.params = list(cls.rows)
        super().__init_subclass__()

    @classmethod
    def _skips_at(cls, params: Sequence[Any]) -> Sequence[Skip]:
        return [*cls.skips, *cls.rows[params[0]].skips]

    @property
    def keeps(self) -> list[str]:  # type: ignore[override]
        return self.rows[self.op].keeps.split()

    def _input_names(self) -> list[str]:
        return list(inspect.signature(self.rows[self.op].graph).parameters)

    def values(self, rng: np.random.Generator) -> Values:
        return {name: self.inputs[name](rng) for name in self._input_names()}

    def graph(self, *inputs: Any) -> Any:
        return self.rows[self.op].graph(*inputs)

    def expected(self, *inputs: np.ndarray) -> Any:
        row = self.rows[self.op]
        return (row.reference or row.graph)(*inputs)
