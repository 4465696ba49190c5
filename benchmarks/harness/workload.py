"""The base class. An author writes the work, and inherits setup() and the time_*() methods."""

import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import implementations, instructions, series
from .case import Case
from .gaps import Skip
from .graphs import Graph, WithUpdates
from .libraries import pt, torch
from .series import Params
from .trial import Trial

Values = dict[str, ArrayLike]


class Workload(ABC):
    """Each parameter becomes an attribute. asv ignores a class that is still abstract.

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
    gpu_params: Sequence[Any] = []
    # The parameters at which asv also gets instruction counts, or [] for a class without any.
    counted_params: Sequence[Any] | None = None
    # For functions with state: how many calls it takes until the answer stays the same.
    calls_to_settle = 1
    is_random = False

    # For asv. One process a series, and time enough for a cold compile on a busy machine.
    rounds = 1
    repeat = (3, 10, 2.0)
    timeout = 600.0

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

    def setup(self, *params: Any) -> None:
        """Build the inputs. The timed method's own setup then compiles its backend, once."""
        series.reported(case_of, on_success=False)(type(self), params)

    def time_c(self, *params: Any) -> None:
        self.run_batch("c", params)

    def time_numba(self, *params: Any) -> None:
        self.run_batch("numba", params)

    def time_jax(self, *params: Any) -> None:
        self.run_batch("jax", params)

    def time_torch(self, *params: Any) -> None:
        self.run_batch("torch", params)

    def time_direct_numpy(self, *params: Any) -> None:
        self.run_batch("direct_numpy", params)

    def time_direct_numba(self, *params: Any) -> None:
        self.run_batch("direct_numba", params)

    def time_direct_jax(self, *params: Any) -> None:
        self.run_batch("direct_jax", params)

    def time_direct_torch(self, *params: Any) -> None:
        self.run_batch("direct_torch", params)

    def time_unwrapped_c(self, *params: Any) -> None:
        self.run_batch("unwrapped_c", params)

    def time_unwrapped_numba(self, *params: Any) -> None:
        self.run_batch("unwrapped_numba", params)

    def time_unwrapped_jax(self, *params: Any) -> None:
        self.run_batch("unwrapped_jax", params)

    def time_unwrapped_torch(self, *params: Any) -> None:
        self.run_batch("unwrapped_torch", params)

    def time_gpu_jax(self, *params: Any) -> None:
        self.run_batch("gpu_jax", params)

    def time_gpu_torch(self, *params: Any) -> None:
        self.run_batch("gpu_torch", params)

    def track_instructions_c(self, *params: Any) -> float:
        return counter_of(type(self), "c", params).sample()

    def track_instructions_numba(self, *params: Any) -> float:
        return counter_of(type(self), "numba", params).sample()

    def run_batch(self, implementation: str, params: Params) -> None:
        """Make many calls. The method's timer divides by their number."""
        trial_of(type(self), implementation, params).batches.run()

    def __init_subclass__(cls) -> None:
        for name in dir(cls):
            if name.startswith("time_"):
                _offer(cls, name)
            elif name.startswith("track_instructions_"):
                _offer_count(cls, name)


@functools.cache
def case_of(kind: type[Workload], params: Params) -> Case:
    workload = kind()
    vars(workload).update(zip(kind.param_names, params, strict=True))
    return Case(workload)


@functools.cache
def trial_of(kind: type[Workload], implementation: str, params: Params) -> Trial:
    return Trial(case_of(kind, params), implementations.named(implementation))


def counter_of(kind: type[Workload], backend: str, params: Params) -> series.Measurable:
    if instructions.are_counted():
        return trial_of(kind, backend, params)
    suffix = f"({', '.join(map(repr, params))})" if params else ""
    return instructions.CountedElsewhere(series.name_of(kind, f"time_{backend}") + suffix)


def forget_compiled() -> None:
    trial_of.cache_clear()
    case_of.cache_clear()
    # Past eight compilations of one function, torch.compile silently runs it eagerly.
    if "torch._dynamo" in sys.modules:
        torch.compiler.reset()


def _offer(kind: type[Workload], method_name: str) -> None:
    """Publish the method on the class, or hide it if the class has no such implementation."""
    name = method_name.removeprefix("time_")
    implementation = implementations.named(name)
    if not implementation.is_offered_by(kind):
        setattr(kind, method_name, None)
        return
    has_state = kind.is_random or kind.calls_to_settle > 1
    can_unwrap = implementation.role == "backend" and not has_state
    method = series.Method(
        implementation.role,
        implementation.library,
        implementation.layer,
        lambda _: implementation.skip_reason(kind),
        functools.partial(trial_of, kind, name),
        functools.partial(trial_of, kind, f"unwrapped_{name}") if can_unwrap else None,
    )
    published = series.publish_timed(kind, method_name, method, kind.revision)
    if implementation.role == "gpu":
        published.params = kind.gpu_params


def _offer_count(kind: type[Workload], method_name: str) -> None:
    if kind.counted_params is None:
        setattr(kind, method_name, None)
        return
    backend = method_name.removeprefix("track_instructions_")
    implementation = implementations.named(backend)
    method = series.Method(
        "instructions",
        backend,
        None,
        lambda _: implementation.skip_reason(kind) or instructions.skip_reason(),
        functools.partial(counter_of, kind, backend),
    )
    published = series.publish(kind, method_name, method, kind.revision)
    published.unit, published.params = "instructions", kind.counted_params
