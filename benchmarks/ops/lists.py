from typing import Any

from ..harness.api.libraries import _typed_list as typed_list
from ..harness.api.unsupported import _not_in_numba
from .table import Inputs, Row, Rows, _Table


def _pair(x: Any, y: Any) -> Any:
    return typed_list.make_list([x, y])


class TypedLists(_Table):
    """Making a list of two vectors of 100, and one Op on it."""

    skips = _not_in_numba("typed lists", "2.36.0")
    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=100),
        "y": lambda rng: rng.normal(size=100),
        "z": lambda rng: rng.normal(size=100),
    }
    rows: Rows = {
        "append": Row(lambda x, y, z: _pair(x, y).append(z)[2], lambda x, y, z: z, "Append"),
        "extend": Row(lambda x, y: _pair(x, y).extend(_pair(y, x))[3], lambda x, y: x, "Extend"),
        "insert": Row(lambda x, y, z: _pair(x, y).insert(0, z)[1], lambda x, y, z: x, "Insert"),
        "remove": Row(lambda x, y: _pair(x, y).remove(x)[0], lambda x, y: y, "Remove"),
        "reverse": Row(lambda x, y: _pair(x, y).reverse()[0], lambda x, y: y, "Reverse"),
        "index": Row(lambda x, y: x + _pair(x, y).ind(y), lambda x, y: x + 1, "Index"),
        "count": Row(lambda x, y: x + _pair(x, y).count(y), lambda x, y: x + 1, "Count"),
        "length": Row(
            lambda x, y: x + typed_list.length(_pair(x, y)), lambda x, y: x + 2, "Length"
        ),
    }
