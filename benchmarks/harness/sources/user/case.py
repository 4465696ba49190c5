"""A user's graph with its values. Nothing is worked out for the guards until they ask."""

from functools import cached_property
from typing import Any

from ...api.arrays import copy_of
from ...api.case import Case, Problem
from ...api.graphs import Graph
from .built import Built
from .judge import Judge


class UserCase(Case):
    def __init__(self, workload: Any) -> None:
        self.workload, self.functions = workload, {}
        self.built: Built = workload._built
        self.names = [f"{place} ({each})" for place, each in enumerate(self.built.inputs)]
        self.inputs = self.built.values

    def symbolic(self) -> Graph:
        return self.built.graph

    def copied_inputs(self) -> list[Any]:
        return [copy_of(value) for value in self.inputs]

    @cached_property
    def judge(self) -> Judge:
        return self.workload._judge()  # type: ignore[attr-defined]

    @cached_property
    def problem(self) -> Problem:
        """Its inputs end with the shared variables' values, and its answer with their updates."""
        return self.judge.problem

    @cached_property
    def other_problem(self) -> Problem:
        return self.judge.other_problem
