"""Released functions and classes whose parameters now have other names."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from pytensor_bench._cli import conclusion, projects
from pytensor_bench._measure import pairing, turns, worker_pool


def _taking(function: Callable[..., Any], old: str, new: str) -> Any:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return function(*arguments, **{new if k == old else k: v for k, v in options.items()})

    signature = inspect.signature(function)
    parameters = [
        p.replace(name=old) if p.name == new else p for p in signature.parameters.values()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call


class Entrant(turns.Participant):
    __init__ = _taking(turns.Participant.__init__, "crew", "pool")

    @property
    def crew(self) -> worker_pool.WorkerPool:
        return self.pool


imported_by = _taking(worker_pool.imported_by, "crews", "pools")
race = _taking(turns.take_turns, "entrants", "participants")
settle = _taking(pairing.settle, "questions", "comparisons")
conclude = _taking(conclusion.conclude, "ledger", "project")
measure = _taking(projects.measure, "ledger", "project")
