from typing import Any

from ..harness import scipy
from ..harness.api.libraries import _xtensor as xtensor
from ..harness.api.unsupported import _absent
from .table import Inputs, Row, Rows, _Table


def _named(x: Any, *dims: str) -> Any:
    return xtensor.as_xtensor(x, dims=dims)


def _attention(x: Any) -> Any:
    queries, keys = _named(x, "query", "feature"), _named(x, "key", "feature")
    weights = xtensor.math.softmax(xtensor.dot(queries, keys, dim="feature") / 50, dim="key")
    return xtensor.dot(weights, keys, dim="key").transpose("query", "feature").values


class NamedTensors(_Table):
    """xtensor's graphs on 100x50 values, which rewrites turn into plain ones."""

    skips = _absent("xtensor", "2.31.4")
    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=(100, 50)),
        "y": lambda rng: rng.normal(size=(50, 100)),
        "i": lambda rng: rng.integers(100, size=200),
    }
    rows: Rows = {
        "align_and_sum": Row(
            lambda x, y: (_named(x, "a", "b") * _named(y, "b", "a")).sum("b").values,
            lambda x, y: (x * y.T).sum(1),
        ),
        "select_and_stack": Row(
            lambda x, i: _named(x, "a", "b").isel(a=_named(i, "c")).stack({"d": ("c", "b")}).values,
            lambda x, i: x[i].ravel(),
        ),
        "attention": Row(_attention, lambda x: scipy.special.softmax(x @ x.T / 50, axis=1) @ x),
    }
