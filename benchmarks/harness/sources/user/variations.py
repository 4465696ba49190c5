"""Other values for a graph that we know nothing about. The likeliest to be valid come first."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...api.arrays import copy_of

_Change = Callable[[np.ndarray], np.ndarray]
_CHANGES: list[tuple[str, _Change]] = [
    # It keeps signs, symmetry and positive definiteness.
    ("fc", lambda x: x / 2),
    ("fc", lambda x: x + 0.25),
    ("fcbiu", lambda x: np.roll(x, 1)),
    ("fcbiu", lambda x: ~x if x.dtype == bool else x + 1),
    ("fci", lambda x: -x),
    ("fc", lambda x: x + np.random.default_rng(0).normal(size=x.shape) * (1 + np.abs(x))),
]


def of(values: Sequence[Any], inputs: int) -> Iterator[list[Any]]:
    """That many of the values are inputs. The rest are shared, and a twin can't see them change."""
    alone = [range(place, place + 1) for place in range(len(values))]
    for places in dict.fromkeys([range(inputs), range(len(values)), *alone]):
        for kinds, change in _CHANGES if places else ():
            yield [_changed(x, kinds, change) if n in places else x for n, x in enumerate(values)]


def _changed(value: Any, kinds: str, change: _Change) -> Any:
    if getattr(value, "dtype", np.dtype(object)).kind not in kinds:
        return value
    if isinstance(value, np.generic):
        return value.dtype.type(change(np.array(value)))
    changed = copy_of(value)
    array = changed if isinstance(changed, np.ndarray) else changed.data
    with np.errstate(all="ignore"):
        array[...] = change(array)
    return changed
