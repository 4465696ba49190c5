import numpy as np

from ..harness import compat, pt, unsupported
from .table import Inputs, Row, Rows, _Table

_N = 10_000


class Arrays(_Table):
    """Making, cutting, repeating and sorting arrays of about 10,000 values, of unknown shape."""

    static_shapes = False
    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=(100, 100)),
        "y": lambda rng: rng.normal(size=(100, 100)),
        "v": lambda rng: rng.normal(size=_N),
        "ascending": lambda rng: np.sort(rng.normal(size=_N)),
        "labels": lambda rng: rng.integers(1000, size=_N),
        "counts": lambda rng: rng.integers(3, size=_N),
        "signals": lambda rng: rng.normal(size=(8, 128)),
        "weights": lambda rng: rng.uniform(size=(8, 20)),
        "n": lambda rng: rng.integers(_N, _N + 100),
        "k": lambda rng: rng.integers(1, 50),
        "a": lambda rng: rng.normal(),
        "b": lambda rng: rng.normal(),
    }
    rows: Rows = {
        "arange": Row(lambda n: pt.arange(n), np.arange, "ARange"),
        "eye": Row(lambda k: pt.eye(100, k=k), lambda k: np.eye(100, k=int(k)), "Eye"),
        "full": Row(lambda n, a: pt.full((n,), a), np.full, "Alloc"),
        "bartlett": Row(lambda n: pt.bartlett(n), np.bartlett),
        "stack_scalars": Row(lambda a, b: pt.stack([a, b, a * b]), lambda a, b: np.r_[a, b, a * b]),
        "native_scalar": Row(
            lambda a: pt.tensor_from_scalar(-pt.scalar_from_tensor(a)),
            np.negative,
            "TensorFromScalar",
        ),
        "append_scalars": Row(
            lambda v, a: pt.concatenate([a[None], v, v.sum()[None]]),
            lambda v, a: np.r_[a, v, v.sum()],
        ),
        "join_columns": Row(
            lambda x, y: pt.concatenate([x, y], 1), lambda *a: np.hstack(a), "Join"
        ),
        "split": Row(
            lambda x, k: list(pt.split(x, [k, 100 - k], n_splits=2, axis=1)),
            lambda x, k: np.split(x, [k], axis=1),
            "Split",
        ),
        "transpose": Row(lambda x: x.T, keeps="DimShuffle"),
        "shape": Row(lambda x, k: x.shape + k, lambda x, k: np.array(x.shape) + k),
        "specify_shape": Row(lambda x: pt.specify_shape(x, (100, 100)), np.copy, "SpecifyShape"),
        "repeat": Row(lambda v, counts: pt.repeat(v, counts), np.repeat, "Repeat"),
        "tile": Row(lambda x: pt.tile(x, (2, 2)), lambda x: np.tile(x, (2, 2))),
        "roll": Row(lambda x, k: pt.roll(x, k, 1), lambda x, k: np.roll(x, k, 1)),
        "pad": Row(lambda x: pt.pad(x, 5, "edge"), lambda x: np.pad(x, 5, "edge")),
        "tril": Row(lambda x: pt.tril(x), np.tril),
        "sort": Row(lambda v: pt.sort(v), np.sort, "SortOp"),
        "argsort": Row(lambda x: pt.argsort(x, 1), np.argsort, "ArgSortOp"),
        "searchsorted": Row(
            lambda ascending, v: pt.searchsorted(ascending, v), np.searchsorted, "SearchsortedOp"
        ),
        "unique": Row(lambda labels: pt.unique(labels), np.unique, "Unique"),
        "batched_convolution": Row(
            lambda signals, weights: compat.convolve(signals, weights),
            lambda *a: np.array([np.convolve(x, w, "valid") for x, w in zip(*a, strict=True)]),
            skips=[unsupported.CONVOLUTION],
        ),
    }
