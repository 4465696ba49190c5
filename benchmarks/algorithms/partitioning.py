from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Values, Workload, jax, jnp, numba, pt, scan, torch, unsupported

LENGTH, SHORTEST = 100, 3
PENALTY = float(2 * np.log(LENGTH))
# Stands for infinity, which fast-math code may assume never occurs.
IMPOSSIBLE = 1e30


class OptimalPartitioning(Workload):
    """The cheapest split of each prefix of a series into segments: a Scan inside a Scan."""

    keeps = {"Scan": 2}
    skips = [unsupported.TORCH_SCAN]

    def values(self, rng: np.random.Generator) -> Values:
        return {"x": rng.normal(np.repeat([0.0, 3.0, -1.0, 2.0], LENGTH // 4))}

    def graph(self, x: Any) -> Any:
        sums, squares = (pt.concatenate([[0.0], pt.cumsum(terms)]) for terms in (x, x * x))
        positions = pt.constant(np.arange(LENGTH + 1))

        # The inner loop has a fixed length, as JAX demands, and masks the starts that are late.
        def extend(end: Any, costs: Any, sums: Any, squares: Any) -> Any:
            def consider(start: Any, cost: Any, total: Any, square: Any, best: Any) -> Any:
                length = pt.maximum(end - start, 1)
                error = squares[end] - square - (sums[end] - total) ** 2 / length
                return pt.minimum(best, pt.switch(length >= SHORTEST, cost + error, IMPOSSIBLE))

            best = scan(
                consider,
                sequences=[positions, costs, sums, squares],
                outputs_info=[pt.constant(IMPOSSIBLE, dtype="float64")],
            )[-1]
            return pt.set_subtensor(costs[end], best + PENALTY)

        costs = scan(
            extend,
            sequences=[positions[SHORTEST:]],
            outputs_info=[pt.constant(_initial_costs())],
            non_sequences=[sums, squares],
        )
        return costs[-1][SHORTEST:]

    def expected(self, x: np.ndarray) -> np.ndarray:
        costs = _initial_costs()
        for end in range(SHORTEST, LENGTH + 1):
            starts = range(end - SHORTEST + 1)
            costs[end] = min(costs[s] + x[s:end].var() * (end - s) for s in starts) + PENALTY
        return costs[SHORTEST:]

    def direct_numpy(self) -> Callable[..., Any]:
        initial, inverse_lengths, penalties = _initial_costs(), *_segment_tables()

        def partition(x: np.ndarray) -> np.ndarray:
            sums, squares = np.zeros(LENGTH + 1), np.zeros(LENGTH + 1)
            sums[1:], squares[1:] = x.cumsum(), (x * x).cumsum()
            segments = penalties + squares[:, None] - squares
            segments -= (sums[:, None] - sums) ** 2 * inverse_lengths
            costs = initial.copy()
            # As many ends as the shortest segment is long do not depend on each other.
            for end in range(SHORTEST, LENGTH + 1, SHORTEST):
                ends = slice(end, end + SHORTEST)
                np.minimum.reduce(segments[ends] + costs, axis=1, out=costs[ends])
            return costs[SHORTEST:]

        return partition

    def direct_numba(self) -> Callable[..., Any]:
        initial, inverse_lengths = _initial_costs(), _segment_tables()[0]

        @numba.njit(fastmath=True, error_model="numpy")
        def partition(x: np.ndarray) -> np.ndarray:
            sums, squares, costs = np.zeros(LENGTH + 1), np.zeros(LENGTH + 1), initial.copy()
            for t in range(LENGTH):
                sums[t + 1], squares[t + 1] = sums[t] + x[t], squares[t] + x[t] * x[t]
            for end in range(SHORTEST, LENGTH + 1):
                best = IMPOSSIBLE
                for start in range(end - SHORTEST + 1):
                    fit = (sums[end] - sums[start]) ** 2 * inverse_lengths[end, start]
                    best = min(best, costs[start] - squares[start] - fit)
                costs[end] = best + squares[end] + PENALTY
            return costs[SHORTEST:]

        return partition

    def direct_jax(self) -> Callable[..., Any]:
        initial, inverse_lengths, penalties = _initial_costs(), *_segment_tables()

        def partition(x: Any) -> Any:
            sums, squares = (jnp.cumsum(jnp.append(0.0, terms)) for terms in (x, x * x))
            segments = penalties + squares[:, None] - squares
            segments -= (sums[:, None] - sums) ** 2 * inverse_lengths

            def extend(end: Any, costs: Any) -> Any:
                return costs.at[end].set(jnp.min(costs + segments[end]))

            return jax.lax.fori_loop(SHORTEST, LENGTH + 1, extend, initial)[SHORTEST:]

        return jax.jit(partition)

    def direct_torch(self) -> Callable[..., Any]:
        tables = _initial_costs(), *_segment_tables()
        initial, inverse_lengths, penalties = map(torch.from_numpy, tables)

        @torch.inference_mode()
        def partition(x: Any) -> Any:
            padded = torch.nn.functional.pad(x, (1, 0))
            sums, squares = padded.cumsum(0), (padded * padded).cumsum(0)
            segments = penalties + squares[:, None] - squares
            segments -= (sums[:, None] - sums) ** 2 * inverse_lengths
            costs = initial.clone()
            for rows, ends in zip(
                segments[SHORTEST:].split(SHORTEST), costs[SHORTEST:].split(SHORTEST), strict=True
            ):
                torch.amin(rows + costs, 1, out=ends)
            return costs[SHORTEST:]

        return partition


def _initial_costs() -> np.ndarray:
    return np.append(-PENALTY, np.full(LENGTH, IMPOSSIBLE))


def _segment_tables() -> tuple[np.ndarray, np.ndarray]:
    """By end and start: one over the segment's length, and the price of using it at all."""
    lengths = np.subtract.outer(np.arange(LENGTH + 1), np.arange(LENGTH + 1))
    return 1 / np.maximum(lengths, 1), np.where(lengths >= SHORTEST, PENALTY, IMPOSSIBLE)
