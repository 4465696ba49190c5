"""A graph of many OpFromGraphs, for how long it takes to rewrite. No call of it is timed."""

from typing import Any

import numpy as np

from .harness import Values, Workload, pt, pytensor


def _loss(xp: Any, x: Any, weights: Any) -> Any:
    """One layer only, since older releases take minutes over two."""
    queries, keys, values = (xp.einsum("bte,eh->bth", x, weights[part]) for part in range(3))
    scores = xp.exp(xp.einsum("bqh,bkh->bqk", queries, keys))
    return xp.einsum("bqk,bkh->bqh", scores / scores.sum(-1, keepdims=True), values).sum()


class _Attention(Workload):
    """Attention, written with einsum, and its gradient along one direction."""

    # The rewrites must then work out shapes through each inner graph.
    static_shapes = False

    def values(self, rng: np.random.Generator) -> Values:
        sequences = {name: rng.normal(size=(2, 6, 4)) for name in ("x", "direction")}
        return sequences | {"weights": rng.normal(0, 0.5, (3, 4, 4))}

    def graph(self, x: Any, direction: Any, weights: Any) -> Any:
        loss = _loss(pt, x, weights)
        return [loss, (pytensor.grad(loss, x) * direction).sum()]

    def expected(self, x: np.ndarray, direction: np.ndarray, weights: np.ndarray) -> Any:
        # A complex step gives the derivative with no rounding error.
        loss = _loss(np, x + 1e-20j * direction, weights)
        return [loss.real, loss.imag * 1e20]
