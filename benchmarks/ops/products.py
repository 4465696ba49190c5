import numpy as np

from ..harness import pt
from .table import Inputs, Row, Rows, _Table

_N = 100


class Products(_Table):
    """Products of 100x100 matrices and their vectors, in the forms that BLAS has routines for."""

    links_blas = True
    inputs: Inputs = {
        "a": lambda rng: rng.normal(size=(_N, _N)),
        "b": lambda rng: rng.normal(size=(_N, _N)),
        "c": lambda rng: rng.normal(size=(_N, _N)),
        "u": lambda rng: rng.normal(size=_N),
        "v": lambda rng: rng.normal(size=_N),
        "scale": lambda rng: rng.normal(),
        "matrix32": lambda rng: rng.uniform(size=(_N, _N)).astype("float32"),
        "vector32": lambda rng: rng.uniform(size=_N).astype("float32"),
        "backwards": lambda rng: rng.normal(size=(_N, _N))[::-1, ::-1],
        "stack": lambda rng: rng.normal(size=(20, 20, _N)),
    }
    rows: Rows = {
        "gemm": Row(lambda a, b, c, scale: c + scale * a.dot(b)),
        "gemm_scaled": Row(lambda a, b, scale: scale * a.dot(b)),
        "gemm_transposed": Row(lambda a, b: a.T.dot(b.T)),
        "gemm_float32": Row(lambda matrix32: matrix32.dot(matrix32)),
        "gemv_transposed": Row(lambda a, v: v.dot(a)),
        "gemv_backwards": Row(lambda backwards, v: backwards.dot(v)),
        "gemv_float32": Row(lambda matrix32, vector32: matrix32.dot(vector32)),
        "gemv_mixed": Row(lambda a, vector32: a.dot(vector32)),
        "inner": Row(lambda u, v: u.dot(v)),
        "ger": Row(
            lambda a, u, v, scale: a + scale * pt.outer(u, v),
            lambda a, u, v, scale: a + scale * np.outer(u, v),
        ),
        "stack_by_matrix": Row(lambda stack, a: stack @ a),
        "einsum": Row(
            lambda stack, a, v: pt.einsum("ijk,kl,l->ij", stack, a, v),
            lambda stack, a, v: stack @ a @ v,
        ),
        "diagonal_of_product": Row(lambda a, b: (a @ b).diagonal()),
    }
