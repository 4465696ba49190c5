import numpy as np

from ..harness import pt, pytensor, scipy
from .table import Inputs, Row, Rows, _Table


def _softmax_gradient(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = scipy.special.softmax(x, axis=1)
    return shares * (weights - (shares * weights).sum(1, keepdims=True))


class Reductions(_Table):
    """Reductions of a 200x200 matrix or a cube of 40, over several axes and in several layouts."""

    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=(200, 200)),
        "y": lambda rng: rng.normal(size=(200, 200)),
        "near_one": lambda rng: rng.uniform(0.9, 1.1, (200, 200)),
        "mask": lambda rng: rng.random((200, 200)) < 0.995,
        "x32": lambda rng: rng.uniform(size=(200, 200)).astype("float32"),
        "cube": lambda rng: rng.normal(size=(40, 40, 40)),
        "transposed": lambda rng: rng.normal(size=(40, 40, 40)).transpose(2, 0, 1),
        "backwards": lambda rng: rng.normal(size=(40, 40, 40))[::-1, :, ::-1],
    }
    rows: Rows = {
        "sum_all": Row(lambda cube: cube.sum(), keeps="CAReduce"),
        "sum_outer_axes": Row(lambda cube: cube.sum((0, 2)), keeps="CAReduce"),
        "sum_middle_axis": Row(lambda cube: cube.sum(1), keeps="CAReduce"),
        "sum_transposed": Row(lambda transposed: transposed.sum((0, 1)), keeps="CAReduce"),
        "sum_backwards": Row(lambda backwards: backwards.sum(2), keeps="CAReduce"),
        "sum_float32": Row(lambda x32: x32.sum(1), keeps="CAReduce"),
        "sum_of_squares": Row(lambda x, y: ((x - y) ** 2).sum(1), keeps="CAReduce"),
        "mean_and_variance": Row(lambda x: [x.mean(0), x.var(0)], keeps="CAReduce"),
        "min_inner_axes": Row(lambda cube: cube.min((1, 2)), keeps="CAReduce"),
        "max_gradient": Row(
            lambda x: pytensor.grad(x.max(1).sum(), x), lambda x: 1.0 * (x == x.max(1)[:, None])
        ),
        "argmax": Row(lambda x: x.argmax(1), keeps="Argmax"),
        "all": Row(lambda mask: mask.all(1), keeps="CAReduce"),
        "prod": Row(lambda near_one: near_one.prod(1), keeps="CAReduce"),
        "prod_gradient": Row(
            lambda near_one: pytensor.grad(near_one.prod(1).sum(), near_one),
            lambda x: x.prod(1)[:, None] / x,
        ),
        "cumprod": Row(lambda near_one: near_one.cumprod(0), keeps="CumOp"),
        "softmax": Row(
            lambda x: pt.special.softmax(x, axis=1), lambda x: scipy.special.softmax(x, axis=1)
        ),
        "log_softmax": Row(
            lambda x: pt.special.log_softmax(x, axis=0),
            lambda x: scipy.special.log_softmax(x, axis=0),
        ),
        "softmax_gradient": Row(
            lambda x, y: pytensor.grad((pt.special.softmax(x, axis=1) * y).sum(), x),
            _softmax_gradient,
        ),
    }
