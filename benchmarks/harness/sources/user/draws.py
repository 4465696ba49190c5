"""Whether two sets of draws have one distribution. Each backend has its own generator."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from .reference import Answer

_MOST_DRAWS, _FEWEST_DRAWS, _SECONDS = 200, 40, 3.0
_MOST_ELEMENTS = 256
# Among a result's 500 or so statistics, chance passes this once in 40 million times.
_STANDARD_ERRORS = 7


def many(
    draw: Callable[[int], Answer], like: Answer, is_random: Sequence[bool]
) -> list[np.ndarray]:
    """For each random result, a row for each call: its shape and some of its elements."""
    rows: list[list[np.ndarray]] = []
    deadline = time.monotonic() + _SECONDS
    while len(rows) < (_MOST_DRAWS if time.monotonic() < deadline else _FEWEST_DRAWS):
        results = zip(draw(len(rows) + 1), like, is_random, strict=True)
        rows.append([_row(*pair) for *pair, is_drawn in results if is_drawn])
    return [np.array(own) for own in zip(*rows, strict=True)]


def differ(one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    """A test of ranks, so that it holds for any distribution, and for elements that are alike.

    It compares each element's centre and spread, their means over a call, and how alike
    neighbouring elements are.
    """
    calls = min(len(one), len(other))
    pooled = np.concatenate([one[:calls], other[:calls]])
    sizes = np.abs(pooled[:, 1:][pooled[:, 1:] != 0])
    typical = float(np.median(sizes)) if sizes.size else 0.0
    ranks = np.array([_ranks(column, tolerance, typical) for column in pooled.T]).T
    overall = [each.mean(axis=1) for each in (ranks, np.abs(ranks), ranks * np.roll(ranks, 1, 1))]
    figures = np.column_stack([ranks, np.abs(ranks), *overall])
    shift = np.abs(figures[:calls].mean(axis=0) - figures[calls:].mean(axis=0))
    error = figures.std(axis=0) * (2 / calls) ** 0.5
    return bool((shift > _STANDARD_ERRORS * error + 1e-9).any())


def _row(result: np.ndarray | None, like: np.ndarray | None) -> np.ndarray:
    """The size of a result can be random too."""
    assert result is not None and like is not None
    flat = result.ravel() if result.size else np.zeros(1)
    places = np.linspace(0, flat.size - 1, np.clip(like.size, 1, _MOST_ELEMENTS)).astype(int)
    chosen = flat[places].astype(complex)
    row = [result.size, *(chosen.real + chosen.imag)]
    return np.nan_to_num(row, nan=1e300, posinf=1e200, neginf=-1e200)


def _ranks(values: np.ndarray, tolerance: float, typical: float) -> np.ndarray:
    """From -0.5 to 0.5. Values that differ only by rounding tie."""
    ordered, margin = np.sort(values), tolerance * (np.abs(values) + typical)
    below = np.searchsorted(ordered, values - margin, "left")
    return (below + np.searchsorted(ordered, values + margin, "right")) / (2 * len(values)) - 0.5
