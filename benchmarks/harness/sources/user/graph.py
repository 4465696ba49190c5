"""The base class of a workload that brings a whole graph, with its values."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...api.arrays import copy_of
from ...api.errors import Rejected, WorkloadFileError
from ...api.graphs import Graph, as_list
from ...backends.table import DIRECT
from ..workload import Values, Workload
from . import script
from .built import Built, Unusable
from .case import UserCase
from .judge import Judge
from .reference import Answer, with_new_generators
from .results import as_array
from .trial import UserTrial


class UserGraph(Workload):
    path: Path
    # Of each function that the user has written.
    _lines: dict[str, int] = {}
    _case_class, _trial_class = UserCase, UserTrial
    # Such as the gradient of a linear function. Real work remains while any output is not.
    _may_fold_some = True

    def values(self, rng: np.random.Generator) -> Values:
        built = self._built
        return {f"{n} ({built.inputs[n]})": value for n, value in enumerate(built.values)}

    def symbolic(self, values: dict[str, np.ndarray]) -> Graph:
        return self._built.graph

    def expected(self, *inputs: Any) -> Any:
        return self._judge()._solve([*inputs, *self._built.state], 0)

    @abstractmethod
    def _build(self) -> Built: ...

    def _require_same_again(self) -> None:
        """Refuse values that another process would not get."""

    @cached_property
    def _built(self) -> Built:
        with self._blaming():
            return self._build()

    def _judge(self) -> Judge:
        """All that can be wrong with the user's graph shows here, before any backend runs it."""
        built, direct = self._built, [name for name in DIRECT if getattr(self, name, None)]
        if direct and built.updates:
            with self._blaming(direct[0]):
                raise Unusable("can't be checked, since the graph has updates. Remove it")
        self._require_same_again()
        with self._blaming():
            judge = Judge(built, self, self._twin if "direct_numpy" in direct else None)
            judge.other_problem  # noqa: B018
        return judge

    def _twin(self, values: Sequence[Any], seed: int) -> Answer:
        given = with_new_generators([*map(copy_of, values[: len(self._built.inputs)])], seed)
        outputs = as_list(self.direct_numpy()(*given))  # type: ignore[attr-defined]
        return [as_array(*pair) for pair in zip(outputs, self._built.outputs, strict=True)]

    @contextlib.contextmanager
    def _blaming(self, function: str | None = None, salt: str = "") -> Iterator[None]:
        name = function or ("build" if "build" in self._lines else "build_model")
        line = self._lines.get(name, 1)
        with script.running(self.path, line, salt):
            try:
                yield
            except Unusable as error:
                raise WorkloadFileError(f"{self.path}, line {line}: {name}() {error}") from None
            except Rejected as error:
                raise WorkloadFileError(
                    f"{self.path}, line {line}: {name} does not do what the graph does: {error}"
                ) from None
