from typing import Any

import numpy as np

from ..harness import pt
from .table import Inputs, Row, Rows, _Table

_SIDE, _PICKS = 200, 20_000


def _added(x: np.ndarray, index: Any, values: Any) -> np.ndarray:
    np.add.at(result := x.copy(), index, values)
    return result


def _replaced(x: np.ndarray, index: Any, values: Any) -> np.ndarray:
    result = x.copy()
    result[index] = values
    return result


class Indexing(_Table):
    """Reads and writes of a 200x200 matrix, or of a vector of 200, at up to 40,000 places."""

    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=(_SIDE, _SIDE)),
        "y": lambda rng: rng.normal(size=(_SIDE, _SIDE)),
        "v": lambda rng: rng.normal(size=_SIDE),
        "w": lambda rng: rng.normal(size=_SIDE),
        "data": lambda rng: rng.normal(size=_PICKS),
        "i": lambda rng: rng.integers(_SIDE, size=_PICKS),
        "j": lambda rng: rng.integers(_SIDE, size=_PICKS),
        "order": lambda rng: rng.permutation(_SIDE),
        "column": lambda rng: rng.integers(_SIDE, size=(_SIDE, 1)),
        "row": lambda rng: rng.integers(_SIDE, size=(1, _SIDE)),
        "mask": lambda rng: rng.permutation(_SIDE**2).reshape(_SIDE, _SIDE) % 2 == 0,
        "k": lambda rng: rng.integers(1, 50),
    }
    rows: Rows = {
        "slice": Row(lambda x, k: x[k : k + 100, ::-1], keeps="Subtensor"),
        "slice_of_slice": Row(lambda x, k: x[k:][::2][:50, k:][:, :100], keeps="Subtensor"),
        "element": Row(lambda v, w, k: v[k] * w[k] + v[0], keeps="Subtensor"),
        "rows": Row(lambda x, order: x[order]),
        "columns": Row(lambda x, order: x[:, order]),
        "two_arrays": Row(lambda x, i, j: x[i, j]),
        "column_and_row": Row(lambda x, column, row: x[column, row]),
        "mask": Row(lambda x, mask: x[mask]),
        "gather_elementwise": Row(lambda v, w, i, data: v[i] + w[i] * data),
        "gather_sum": Row(lambda x, order: x[order].sum(0)),
        "take_along_axis": Row(
            lambda x, column: pt.take_along_axis(x, column, 1),
            lambda x, column: np.take_along_axis(x, column, 1),
        ),
        "diagonal": Row(lambda x: x.diagonal(1), keeps="ExtractDiag"),
        "inc_slice": Row(
            lambda x, y: pt.inc_subtensor(x[1:, ::-1], y[1:]),
            lambda x, y: _added(x, np.s_[1:, ::-1], y[1:]),
            "IncSubtensor",
        ),
        "set_rows": Row(lambda x, order, y: pt.set_subtensor(x[order], y), _replaced),
        "set_mask": Row(
            lambda x, mask: pt.set_subtensor(x[mask], 0), lambda x, mask: _replaced(x, mask, 0)
        ),
        "inc_two_arrays": Row(
            lambda x, i, j, data: pt.inc_subtensor(x[i, j], data),
            lambda x, i, j, data: _added(x, (i, j), data),
        ),
        "inc_column_and_row": Row(
            lambda x, column, row, y: pt.inc_subtensor(x[column, row], y),
            lambda x, column, row, y: _added(x, (column, row), y),
        ),
        "scatter_elementwise": Row(
            lambda v, i, data: pt.inc_subtensor(v[i], data * data + 1),
            lambda v, i, data: _added(v, i, data * data + 1),
        ),
        "fill_diagonal": Row(
            lambda x, k: pt.fill_diagonal(x, k),
            lambda x, k: _replaced(x, np.diag_indices(_SIDE), k),
        ),
        "fill_diagonal_offset": Row(
            lambda x, k: pt.fill_diagonal_offset(x, 1.5, k),
            lambda x, k: _replaced(x, np.eye(_SIDE, k=int(k), dtype=bool), 1.5),
        ),
        "nonzero": Row(lambda mask: list(mask.nonzero()), keeps="Nonzero"),
        "ravel_multi_index": Row(
            lambda i, j: pt.ravel_multi_index((i, j), (_SIDE, _SIDE)), lambda i, j: i * _SIDE + j
        ),
        "unravel_index": Row(
            lambda i: list(pt.unravel_index(i, (10, 20))), lambda i: divmod(i, 20)
        ),
    }
