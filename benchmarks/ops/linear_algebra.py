from typing import Any

import numpy as np

from ..harness import compat, pt, pytensor, scipy
from ..harness.api.unsupported import _absent
from .table import Inputs, Row, Rows, _Table

_N = 50
_LU = _absent("LU factorisation", "2.31.0")


def _general(rng: np.random.Generator, *batch: int) -> np.ndarray:
    """Its eigenvalues lie within 1 of 2, so it is well conditioned."""
    return rng.normal(size=(*batch, _N, _N)) / (2 * _N**0.5) + 2 * np.eye(_N)


def _covariance(rng: np.random.Generator) -> np.ndarray:
    root = _general(rng)
    return root @ root.T


def _tridiagonal_solve(a: Any, b: Any) -> Any:
    """Two right-hand sides, so that a rewrite factors the matrix once for both."""
    return [pt.linalg.solve(a, side, assume_a="tridiagonal") for side in (b[0], b[1])]


_INPUTS: Inputs = {
    "a": _general,
    "b": _general,
    "covariance": _covariance,
    "metric": _covariance,
    "factor": lambda rng: np.linalg.cholesky(_covariance(rng)),
    "banded": lambda rng: np.triu(np.tril(_general(rng), 1), -1),
    "tall": lambda rng: rng.normal(size=(2 * _N, _N)),
    "stack": lambda rng: _general(rng, 10),
    "small": lambda rng: rng.normal(size=(5, 5)) + 5 * np.eye(5),
    "v": lambda rng: rng.uniform(1, 2, _N),
    "joined": lambda rng: rng.normal(size=2 * _N),
}


class LinearAlgebra(_Table):
    """Solves, inverses and factorisations of 50x50 matrices."""

    inputs = _INPUTS
    rows: Rows = {
        "inv": Row(lambda a: pt.linalg.inv(a), np.linalg.inv, "MatrixInverse"),
        "pinv": Row(lambda tall: pt.linalg.pinv(tall), np.linalg.pinv, "MatrixPinv"),
        "det": Row(lambda a: pt.linalg.det(a), np.linalg.det),
        "slogdet": Row(lambda a: list(pt.linalg.slogdet(a)), np.linalg.slogdet),
        "expm": Row(lambda a: pt.linalg.expm(a), lambda a: scipy.linalg.expm(a), "Expm"),
        "sqrtm": Row(
            lambda covariance: pt.linalg.sqrtm(covariance),
            lambda a: scipy.linalg.sqrtm(a),
            "Sqrtm",
            _absent("sqrtm", "3.4.1"),
        ),
        "block_diag": Row(
            lambda a, b: pt.linalg.block_diag(a, b),
            lambda a, b: scipy.linalg.block_diag(a, b),
            "BlockDiagonal",
        ),
        "kron": Row(lambda small, a: pt.linalg.kron(small, a), np.kron),
        "solve_positive": Row(
            lambda covariance, b: pt.linalg.solve(covariance, b, assume_a="pos"), np.linalg.solve
        ),
        "solve_batched": Row(
            lambda stack, b: pt.linalg.solve(stack, b), lambda a, b: np.linalg.solve(a, b[None])
        ),
        "cho_solve": Row(
            lambda factor, b: compat._cho_solve(factor, b),
            lambda factor, b: np.linalg.solve(factor @ factor.T, b),
        ),
        "solve_tridiagonal": Row(
            lambda banded, b: _tridiagonal_solve(banded, b),
            lambda a, b: list(np.linalg.solve(a, b[:2].T).T),
            skips=_absent("tridiagonal solve", "2.31.0"),
        ),
        "lu": Row(lambda a: list(pt.linalg.lu(a)), lambda a: scipy.linalg.lu(a), "LU", _LU),
        "lu_solve": Row(
            lambda a, b: pt.linalg.lu_solve(pt.linalg.lu_factor(a), b),
            np.linalg.solve,
            "LUFactor",
            _LU,
        ),
        "lyapunov": Row(
            lambda a, b: pt.linalg.solve_continuous_lyapunov(a, b),
            lambda a, b: scipy.linalg.solve_continuous_lyapunov(a, b),
        ),
        # What follows has a cheaper form, which a rewrite can find.
        "inv_times_vector": Row(lambda a, v: pt.linalg.inv(a) @ v, np.linalg.solve),
        "solve_block_diag": Row(
            lambda a, b, joined: pt.linalg.solve(pt.linalg.block_diag(a, b), joined),
            lambda a, b, v: np.linalg.solve(scipy.linalg.block_diag(a, b), v),
        ),
        "block_diag_product": Row(
            lambda a, b, tall: pt.linalg.block_diag(a, b) @ tall,
            lambda a, b, tall: scipy.linalg.block_diag(a, b) @ tall,
        ),
        "cholesky_block_diag": Row(
            lambda covariance, metric: pt.linalg.cholesky(pt.linalg.block_diag(covariance, metric)),
            lambda a, b: np.linalg.cholesky(scipy.linalg.block_diag(a, b)),
        ),
        "inv_kron": Row(
            lambda small, a: pt.linalg.inv(pt.linalg.kron(small, a)),
            lambda small, a: np.linalg.inv(np.kron(small, a)),
        ),
        "det_diagonal": Row(lambda v: pt.linalg.det(pt.eye(_N) * v), np.prod),
        "solve_gradient": Row(
            lambda a, v: pytensor.grad(pt.linalg.solve(a, v).sum(), a),
            lambda a, v: -np.outer(np.linalg.inv(a).sum(0), np.linalg.solve(a, v)),
        ),
    }


class Spectra(_Table):
    """Factorisations of 50x50 matrices whose factors have no fixed signs or order."""

    inputs = _INPUTS
    rows: Rows = {
        "eigh": Row(lambda covariance: list(pt.linalg.eigh(covariance)), np.linalg.eigh, "Eigh"),
        "eigvalsh": Row(
            lambda covariance, metric: pt.linalg.eigvalsh(covariance, metric),
            lambda a, b: scipy.linalg.eigvalsh(a, b),
            "Eigvalsh",
        ),
        "eig": Row(lambda covariance: abs(pt.linalg.eig(covariance)[0]), np.linalg.eigvalsh, "Eig"),
        "svd": Row(lambda a: list(pt.linalg.svd(a)), np.linalg.svd, "SVD"),
        "qr": Row(lambda a: list(pt.linalg.qr(a)), np.linalg.qr, "QR|QRFull"),
        "schur": Row(
            lambda covariance: pt.linalg.schur(covariance)[0].diagonal(),
            np.linalg.eigvalsh,
            "Schur",
            _absent("schur", "2.37.0"),
        ),
        "qz": Row(
            lambda covariance, metric: pt.true_div(
                *(each.diagonal() for each in pt.linalg.qz(covariance, metric)[:2])
            ),
            lambda a, b: scipy.linalg.eigvalsh(a, b),
            "QZ",
            _absent("qz", "2.38.0"),
        ),
    }

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        return [np.sort(np.abs(output), axis=None) for output in outputs]
