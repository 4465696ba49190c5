"""What build() returns, checked and taken apart."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...api.arrays import copy_of
from ...api.errors import describe
from ...api.graphs import Graph, as_list
from ...api.libraries import pytensor


class Unusable(Exception):
    """The message says what the function does wrong, and follows its name."""


@dataclass(frozen=True)
class Built:
    # As pytensor.function gets it, with any In and Out.
    graph: Graph
    inputs: list[Any]
    values: list[Any]
    # The shared variables that hold data, and their first values.
    shared: list[Any]
    state: list[Any]
    # The shared variables that hold a random generator.
    generators: list[Any]
    outputs: list[Any]
    # Of the shared data, with the default ones.
    updates: dict[Any, Any]

    @property
    def results(self) -> list[Any]:
        """All that a call computes and that can be checked."""
        return [*self.outputs, *self.updates.values()]

    @property
    def may_be_overwritten(self) -> list[bool]:
        return [getattr(each, "mutable", False) for each in self.graph.inputs]

    @property
    def random_results(self) -> list[bool]:
        return [any(map(is_generator, ancestors([each]))) for each in self.results]


def of(returned: Any, updates: Any = None, givens: Any = None, **settings: Any) -> Built:
    """`updates` and `givens` are what the file has under those names, which may be anything."""
    if not (isinstance(returned, tuple | list) and len(returned) in (3, 4)):
        raise Unusable(
            "must return three things: inputs, outputs and the inputs' values. A fourth can be "
            "the updates"
        )
    given, wanted, values = as_list(returned[0]), returned[1], as_list(returned[2])
    wanted = list(wanted.values()) if isinstance(wanted, Mapping) else wanted
    wanted = [] if wanted is None else wanted
    inputs, outputs = ([*map(_variable, each)] for each in (given, as_list(wanted)))
    if len(inputs) != len(values):
        raise Unusable(f"returns {len(inputs)} inputs but {len(values)} values")
    if any(map(_is_shared, inputs)):
        raise Unusable("returns a shared variable as an input. It holds its value, so leave it out")
    declared = _updates(returned[3]) if returned[3:] else _pairs(updates) or {}
    if not all(map(_is_shared, declared)):
        raise Unusable("updates a variable that is not shared")
    if replacements := _pairs(givens):
        outputs = pytensor.graph.clone_replace(outputs, replacements)
        wanted = _like(wanted, outputs)
        declared = {
            old: pytensor.graph.clone_replace(new, replacements) for old, new in declared.items()
        }
    found = _shared_in(outputs, every := dict(declared))
    shared = [each for each in found if not is_generator(each)]
    return Built(
        Graph(given, wanted, declared, **settings),
        inputs,
        [*map(_filtered, given, values)],
        shared,
        [each.get_value(borrow=each not in every) for each in shared],
        [each for each in found if is_generator(each)],
        outputs,
        {each: every[each] for each in shared if each in every},
    )


def is_generator(variable: Any) -> bool:
    return any(kind.__name__ == "RandomType" for kind in type(variable.type).__mro__)


def ancestors(variables: Iterable[Any]) -> list[Any]:
    """PyTensor's own function for this has moved between releases."""
    found: dict[Any, None] = {}
    waiting = list(variables)[::-1]
    while waiting:
        if (variable := waiting.pop()) not in found:
            found[variable] = None
            waiting += variable.owner.inputs[::-1] if variable.owner else ()
    return list(found)


def _variable(given: Any) -> Any:
    variable = given.variable if isinstance(given, pytensor.In | pytensor.Out) else given
    if not isinstance(variable, pytensor.graph.Variable):
        raise Unusable(f"must return symbolic inputs and outputs, and not a {type(given).__name__}")
    return variable


def _is_shared(variable: Any) -> bool:
    return isinstance(variable, pytensor.compile.SharedVariable)


def _filtered(given: Any, value: Any) -> Any:
    allows = getattr(given, "allow_downcast", None)
    try:
        value = _variable(given).type.filter(value, allow_downcast=allows)
    except (TypeError, ValueError) as error:
        raise Unusable(f"returns a value that its input refuses: {describe(error)}") from None
    return value if isinstance(value, np.ndarray) else copy_of(value)


def _pairs(given: Any) -> dict[Any, Any] | None:
    """A mapping from variables, in either form that pytensor.function takes."""
    if not isinstance(given, Mapping | list | tuple):
        return None
    pairs = list(given.items() if isinstance(given, Mapping) else given)
    are_pairs = all(isinstance(pair, Sequence) and len(pair) == 2 for pair in pairs)
    if not (are_pairs and all(isinstance(old, pytensor.graph.Variable) for old, _ in pairs)):
        return None
    return {old: old.type.filter_variable(new) for old, new in pairs}


def _updates(given: Any) -> dict[Any, Any]:
    if (found := _pairs(given or {})) is None:
        raise Unusable("returns a fourth value that does not map shared variables to their updates")
    return found


def _like(wanted: Any, outputs: list[Any]) -> Any:
    replaced = []
    for old, new in zip(as_list(wanted), outputs, strict=True):
        replaced.append(copy.copy(old) if isinstance(old, pytensor.Out) else new)
        if isinstance(old, pytensor.Out):
            replaced[-1].variable = new
    return replaced if isinstance(wanted, list | tuple) else replaced[0]


def _shared_in(outputs: list[Any], updates: dict[Any, Any]) -> list[Any]:
    """It adds the default updates, which can lead to further shared variables."""
    while True:
        found = list(filter(_is_shared, ancestors([*outputs, *updates, *updates.values()])))
        defaults = {each: getattr(each, "default_update", None) for each in found}
        if not (new := {v: u for v, u in defaults.items() if u is not None and v not in updates}):
            return found
        updates |= new
