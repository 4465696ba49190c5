from typing import Any

import numpy as np

from ..harness import pytensor, scipy
from ..harness.api.libraries import _sparse as sparse
from ..harness.api.unsupported import _not_in_numba
from .table import Inputs, Row, Rows, _Table

_N, _IN_A_ROW = 300, 10
# The inputs that are the values of a sparse matrix, with its format and the seed of its pattern.
_MATRICES = {"csr": ("csr", 0), "alike": ("csr", 0), "other": ("csr", 1), "csc": ("csc", 2)}


def _pattern(seed: int) -> tuple[np.ndarray, np.ndarray]:
    places = np.random.default_rng(seed).random((_N, _N)).argsort()[:, :_IN_A_ROW]
    starts = np.arange(_N + 1) * _IN_A_ROW
    return np.sort(places).ravel().astype("int32"), starts.astype("int32")


def _values(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(1, 2, _N * _IN_A_ROW)


def _gradient(cost: Any, matrix: Any) -> Any:
    return pytensor.grad(cost.sum(), matrix)


def _at_entries(matrix: Any, dense: np.ndarray) -> Any:
    return type(matrix)((matrix != 0).multiply(dense))


def _picked(matrix: Any, index: Any) -> Any:
    """The gradient of the sum of those entries."""
    counts = np.zeros(matrix.shape)
    np.add.at(counts, index, 1)
    return type(matrix)(counts)


class _SparseTable(_Table):
    """A sparse input is a constant pattern and its values. A sparse result is its three arrays."""

    skips = _not_in_numba("full support for sparse matrices", "2.38.1")
    _may_fold_some = True
    inputs: Inputs = {
        "csr": _values,
        "alike": _values,
        "other": _values,
        "csc": _values,
        "dense": lambda rng: rng.normal(size=(_N, _N)),
        "thin": lambda rng: rng.normal(size=(_N, 20)),
        "weights": lambda rng: rng.normal(size=(_N, 20)),
        "mostly_zero": lambda rng: 1.0 * (rng.permutation(_N * _N).reshape(_N, _N) < 3000),
        "rate": lambda rng: rng.uniform(size=(1, 1)),
        "v": lambda rng: rng.uniform(1, 2, _N),
        "i": lambda rng: rng.permutation(_N)[:50],
        "j": lambda rng: rng.permutation(_N)[:50],
    }

    def graph(self, *inputs: Any) -> Any:
        given = dict(zip(self._input_names(), inputs, strict=True))
        for name in filter(_MATRICES.get, given):
            layout, seed = _MATRICES[name]
            given[name] = sparse.CSM(layout)(given[name], *_pattern(seed), np.full(2, _N, "int32"))
        result = self.rows[self.op].graph(**given)
        return sparse.csm_properties(result)[:3] if hasattr(result.type, "format") else result

    def expected(self, *inputs: np.ndarray) -> Any:
        given = dict(zip(self._input_names(), inputs, strict=True))
        for name in filter(_MATRICES.get, given):
            layout, seed = _MATRICES[name]
            matrix = getattr(scipy.sparse, f"{layout}_matrix")
            given[name] = matrix((given[name], *_pattern(seed)), (_N, _N))
        result = super().expected(*given.values())
        return [result.data, result.indices, result.indptr] if hasattr(result, "nnz") else result

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        """The entries of a row can come in any order."""
        return outputs if len(outputs) == 1 else [scipy.sparse.csr_matrix(tuple(outputs)).toarray()]


class Sparse(_SparseTable):
    """Ops on 300x300 sparse matrices with ten entries in a row."""

    rows: Rows = {
        "dot": Row(lambda csr, thin: sparse.dot(csr, thin), lambda x, y: x @ y, "Dot"),
        "structured_dot": Row(
            lambda csc, thin: sparse.structured_dot(csc, thin), lambda x, y: x @ y, "StructuredDot"
        ),
        "dot_gradient_csr": Row(
            lambda csr, thin, weights: _gradient(sparse.structured_dot(csr, thin) * weights, csr),
            lambda x, thin, weights: _at_entries(x, weights @ thin.T),
        ),
        "dot_gradient_csc": Row(
            lambda csc, thin, weights: _gradient(sparse.structured_dot(csc, thin) * weights, csc),
            lambda x, thin, weights: _at_entries(x, weights @ thin.T),
        ),
        "add": Row(lambda csr, other: csr + other),
        "add_alike": Row(lambda csr, alike: sparse.add_s_s_data(csr, alike), lambda x, y: x + y),
        "add_dense": Row(lambda csr, dense: csr + dense, lambda x, y: x.toarray() + y),
        "add_vector": Row(
            lambda csr, v: sparse.structured_add_s_v(csr, v), lambda x, v: x + _at_entries(x, v)
        ),
        "multiply": Row(lambda csr, alike: csr * alike, lambda x, y: x.multiply(y)),
        "multiply_dense_csr": Row(
            lambda csr, dense: csr * dense, lambda x, y: x.multiply(y).tocsr()
        ),
        "multiply_dense_csc": Row(
            lambda csc, dense: csc * dense, lambda x, y: x.multiply(y).tocsc()
        ),
        "multiply_vector": Row(
            lambda csr, v: sparse.mul_s_v(csr, v), lambda x, v: x.multiply(v).tocsr()
        ),
        "scale_columns": Row(
            lambda csc, v: sparse.col_scale(csc, v), lambda x, v: x.multiply(v).tocsc()
        ),
        "scale_rows": Row(
            lambda csc, v: sparse.row_scale(csc, v), lambda x, v: x.multiply(v[:, None]).tocsc()
        ),
        "sum": Row(lambda csr: sparse.sp_sum(csr, 0), lambda x: x.toarray().sum(0)),
        "transpose": Row(lambda csr: csr.T),
        "cast": Row(lambda csr: csr.astype("float32")),
        "to_dense": Row(lambda csr: csr.toarray()),
        "from_dense": Row(
            lambda mostly_zero: sparse.csr_from_dense(mostly_zero),
            lambda x: scipy.sparse.csr_matrix(x),
        ),
        "diagonal": Row(lambda csr: sparse.diag(csr), lambda x: x.diagonal()),
        "sort_indices": Row(lambda csr: sparse.ensure_sorted_indices(csr), lambda x: x),
        "hstack": Row(
            lambda csr, other: sparse.hstack([csr, other], "csr"),
            lambda *both: scipy.sparse.hstack(both, "csr"),
        ),
        "vstack": Row(
            lambda csr, other: sparse.vstack([csr, other], "csr"),
            lambda *both: scipy.sparse.vstack(both, "csr"),
        ),
        "slice": Row(lambda csr: csr[50:250, 20:]),
        "element": Row(lambda csr, i: csr[0, int(_pattern(0)[0][3])] + i),
        "rows": Row(lambda csr, i: sparse.get_item_list(csr, i), lambda x, i: x[i]),
        "rows_gradient": Row(
            lambda csr, i: _gradient(sparse.get_item_list(csr, i).toarray(), csr),
            lambda x, i: x.sign().multiply(_picked(x, i)),
        ),
        "pairs": Row(
            lambda csr, i, j, v: sparse.get_item_2lists(csr, i, j) + v[0],
            lambda x, i, j, v: x[i, j].A1 + v[0],
        ),
        "pairs_gradient": Row(
            lambda csr, i, j: _gradient(sparse.get_item_2lists(csr, i, j), csr),
            lambda x, i, j: _picked(x, (i, j)),
        ),
    }


class SparseProducts(_SparseTable):
    """The sparse products that have C code only where BLAS is linked."""

    _backends = ("blas_c",)
    links_blas = True
    rows: Rows = {
        "sampling_dot": Row(
            lambda thin, weights, csr: sparse.sampling_dot(thin, weights, csr),
            lambda x, y, pattern: pattern.multiply(x @ y.T).tocsr(),
        ),
        "usmm": Row(
            lambda rate, csc, thin, weights: sparse.usmm(rate, csc, thin, weights),
            lambda rate, x, y, z: z + rate * (x @ y),
        ),
    }
