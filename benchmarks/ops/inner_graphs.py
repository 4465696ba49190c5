from typing import Any

import numpy as np

from ..harness import compat, pt, pytensor, scan, scipy
from ..harness.api.libraries import _optimize as optimize
from ..harness.api.unsupported import _absent
from .table import Inputs, Row, Rows, _Table

_STEPS, _WIDTH = 200, 20
_OPTIMIZE = _absent("optimize", "2.31.4")


def _decay(x: Any, start: Any) -> Any:
    return scan(lambda x, state: 0.75 * state + x, sequences=[x], outputs_info=[start])


def _decayed(x: np.ndarray, start: np.ndarray) -> np.ndarray:
    return scipy.signal.lfilter([1], [1, -0.75], x, axis=0, zi=0.75 * start[None])[0]


def _two_lags(x: Any) -> Any:
    lags = {"initial": x[:2], "taps": [-2, -1]}
    return scan(lambda older, last: (older + last) / 2, outputs_info=[lags], n_steps=_STEPS)[-1]


def _growth(rate: Any) -> Any:
    """It stops after about 200 steps."""
    return scan(
        lambda x: (x * rate, compat._until(x * rate > 2)), outputs_info=[rate], n_steps=1000
    )


def _grown(rate: np.ndarray) -> np.ndarray:
    powers = rate ** np.arange(2, 1002)
    return powers[: np.argmax(powers > 2) + 1]


def _layers(x: Any, start: Any) -> Any:
    state, row = start.type(), start.type()
    layer = pytensor.compile.builders.OpFromGraph(
        [state, row], [pt.tanh(state + row)], inline=False
    )
    return layer(layer(layer(start, x[0]), x[1]), x[2])


def _layered(x: np.ndarray, start: np.ndarray) -> list[np.ndarray]:
    """The last state, and the gradient of its sum in the first."""
    state, slope = start, np.ones_like(start)
    for row in x[:3]:
        state = np.tanh(state + row)
        slope = slope * (1 - state**2)
    return [state, slope]


def _minimum(target: Any) -> Any:
    x = pt.scalar()
    found = optimize.minimize_scalar(pt.exp(x) - target * x, x)[0]
    return pytensor.graph.replace.graph_replace(found, {x: pt.zeros((), x.dtype)})


def _root(target: Any) -> Any:
    x = pt.scalar()
    found = optimize.root_scalar(pt.exp(x) - target, x, method="newton", jac=True)[0]
    return pytensor.graph.replace.graph_replace(found, {x: pt.ones((), x.dtype)})


class InnerGraphs(_Table):
    """Scans of 200 steps with each kind of buffer, Hessians, OpFromGraph, branches and solvers."""

    # The solvers stop at about that.
    tolerance = 1e-6
    inputs: Inputs = {
        "x": lambda rng: rng.normal(size=(_STEPS, _WIDTH)),
        "start": lambda rng: rng.normal(size=_WIDTH),
        "rate": lambda rng: rng.uniform(1.003, 1.004),
        "target": lambda rng: rng.uniform(2, 4),
    }
    rows: Rows = {
        "scan_all_states": Row(_decay, _decayed, "Scan"),
        "scan_last_state": Row(
            lambda x, start: _decay(x, start)[-1], lambda *a: _decayed(*a)[-1], "Scan"
        ),
        "scan_last_ten": Row(
            lambda x, start: _decay(x, start)[-10:], lambda *a: _decayed(*a)[-10:], "Scan"
        ),
        "scan_two_lags": Row(_two_lags, lambda x: (x[0] + 2 * x[1]) / 3, "Scan"),
        "scan_while": Row(_growth, _grown, "Scan"),
        "scan_last_state_gradient": Row(
            lambda x, start: pytensor.grad((_decay(x, start)[-1] ** 2).sum(), x),
            lambda *a: np.outer(0.75 ** np.arange(_STEPS)[::-1], 2 * _decayed(*a)[-1]),
            "Scan",
        ),
        "hessian": Row(
            lambda start: pytensor.gradient.hessian(pt.log(pt.exp(start).sum()), start),
            lambda x: np.diag(p := scipy.special.softmax(x)) - np.outer(p, p),
        ),
        "op_from_graph": Row(
            lambda x, start: _layers(x, start), lambda *a: _layered(*a)[0], "OpFromGraph"
        ),
        "op_from_graph_gradient": Row(
            lambda x, start: pytensor.grad(_layers(x, start).sum(), start),
            lambda *a: _layered(*a)[1],
            "OpFromGraph",
        ),
        "ifelse": Row(
            lambda x, target: compat._ifelse(target > 0, x + target, pt.exp(x)),
            lambda x, target: x + target,
        ),
        "ifelse_of_inputs": Row(
            lambda target, rate: compat._ifelse(target > 0, target, rate), lambda x, _: x
        ),
        "check": Row(
            lambda x, target: pytensor.raise_op.Assert()(x, target > 0),
            lambda x, _: x,
            "CheckAndRaise",
        ),
        "minimize_scalar": Row(_minimum, np.log, "MinimizeScalarOp", _OPTIMIZE),
        "root_scalar": Row(_root, np.log, "RootScalarOp", _OPTIMIZE),
    }
