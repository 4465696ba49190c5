"""What an author writes in a workload. It knows nothing of backends, guards or asv."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .graphs import Graph, WithUpdates
from .libraries import pt
from .unsupported import Skip

Values = dict[str, ArrayLike]


class Work(ABC):
    """Each parameter becomes an attribute.

    `direct_numpy`, `direct_numba`, `direct_jax` and `direct_torch` are optional. Each returns a
    function that takes the inputs in order and returns what the graph does.
    """

    # Raise this whenever the work changes. Results of different revisions are never joined.
    revision: int | str = 1
    params: Sequence[Any] = []
    param_names: Sequence[str] = []
    # Ops that the compiled graph must hold: "Scan", either of "Dot|Gemm", or {"Scan": 2}.
    keeps: Collection[str] = ()
    # Rewrites to leave out.
    excluding: Sequence[str] = ()
    skips: Sequence[Skip] = ()
    # Relative. By default, the square root of the output's machine epsilon.
    tolerance: float | None = None
    static_shapes = True
    trust_input = True
    by_keyword = False
    tracks_unwrapped = False
    # Whether it also has `time_blas_c`: the C backend linked to a BLAS, as in a conda install.
    links_blas = False
    gpu_params: Sequence[Any] = []
    # The parameters at which asv also gets instruction counts, or [] for a class without any.
    counted_params: Sequence[Any] | None = None
    # For functions with state: how many calls it takes until the answer stays the same.
    calls_to_settle = 1
    is_random = False

    # The layers that each of its series needs.
    _packages: tuple[str, ...] = ()
    # Those that it has series for, if not all.
    _backends: tuple[str, ...] = ()
    # Workloads with different names here never share a process.
    _process: str | None = None
    _may_fold_some = False

    @classmethod
    def _skips_at(cls, params: Sequence[Any]) -> Sequence[Skip]:
        return cls.skips

    @abstractmethod
    def values(self, rng: np.random.Generator) -> Values:
        """The inputs by name, drawn from the generator."""

    @abstractmethod
    def graph(self, *inputs: Any, **_: Any) -> Any:
        """One symbolic output or a list of them, from symbolic inputs."""

    def expected(self, *inputs: Any, **_: Any) -> Any:
        """The answer, by NumPy or SciPy alone."""
        return self.direct_numpy()(*inputs)  # type: ignore[attr-defined]

    def comparable(self, outputs: list[np.ndarray], inputs: list[np.ndarray]) -> list[np.ndarray]:
        """What is compared, of an implementation's outputs and of the expected ones."""
        return outputs

    def symbolic(self, values: dict[str, np.ndarray]) -> Graph:
        inputs = [
            pt.tensor(
                name, dtype=x.dtype.name, shape=x.shape if self.static_shapes else (None,) * x.ndim
            )
            for name, x in values.items()
        ]
        built = self.graph(*inputs)
        if isinstance(built, WithUpdates):
            return Graph(inputs, built.outputs, built.updates)
        return Graph(inputs, built)
