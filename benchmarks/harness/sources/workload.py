"""The base class. An author writes the work, and inherits setup() and the time_*() methods."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from ..api import work
from ..api.case import Case
from ..api.libraries import torch
from ..backends import implementations, table
from ..backends.backend import _BLAS_BACKENDS, BACKENDS, CUDA_BACKENDS
from ..sharing.compilers import sharing
from ..timing import instructions
from . import series
from .series import Params
from .trial import Trial

Values = work.Values
_UNWRAPPED = [f"unwrapped_{name}" for name in BACKENDS]
_ON_CUDA = [f"gpu_{name}" for name in CUDA_BACKENDS]
_WITH_BLAS = [f"blas_{name}" for name in _BLAS_BACKENDS]


class Workload(work.Work):
    """It has a `time_*()` method for each implementation, such as `time_c` or `time_direct_jax`.

    asv ignores a class that is still abstract.
    """

    # For asv. One process a series, and time enough for a cold compile on a busy machine.
    rounds = 1
    repeat = (3, 10, 2.0)
    timeout = 600.0

    _case_class: Any = Case
    _trial_class: Any = Trial
    # The workload whose graph it has, if that is another.
    _subject: "type[Workload] | None" = None

    def setup(self, *params: Any) -> None:
        """Build the inputs. The timed method's own setup then compiles its backend, once."""
        series.reported(case_of, on_success=False)(type(self), params)

    def run_batch(self, implementation: str, params: Params) -> None:
        """Make many calls. The method's timer divides by their number."""
        trial_of(type(self), implementation, params).batches.run()

    def __init_subclass__(cls) -> None:
        for name in dir(cls):
            if name.startswith("time_"):
                _offer(cls, name)
            elif name.startswith("track_instructions_"):
                _offer_count(cls, name)


def _timing(implementation: str) -> Callable[..., None]:
    def time(self: Workload, *params: Any) -> None:
        self.run_batch(implementation, params)

    return time


def _counting(backend: str) -> Callable[..., float]:
    def track(self: Workload, *params: Any) -> float:
        return counter_of(type(self), backend, params).sample()

    return track


for _name in (*BACKENDS, *_UNWRAPPED, *_ON_CUDA, *_WITH_BLAS, *table.DIRECT):
    setattr(Workload, f"time_{_name}", _timing(_name))
for _name in table.COUNTED:
    setattr(Workload, f"track_instructions_{_name}", _counting(_name))


@functools.cache
@sharing()
def case_of(kind: type[Workload], params: Params) -> Case:
    workload = kind()
    vars(workload).update(zip(kind.param_names, params, strict=True))
    return kind._case_class(workload)


@functools.cache
@sharing()
def trial_of(kind: type[Workload], implementation: str, params: Params) -> Trial:
    return kind._trial_class(case_of(kind, params), implementations.named(implementation))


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
    can_unwrap = name in BACKENDS and not has_state
    method = series.Method(
        implementation.role,
        implementation.library,
        series.layers(implementation.layer, *kind._packages),
        functools.partial(implementation.skip_reason, kind),
        functools.partial(trial_of, kind, name),
        functools.partial(trial_of, kind, f"unwrapped_{name}") if can_unwrap else None,
        process=kind._process,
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
        lambda params: implementation.skip_reason(kind, params) or instructions.skip_reason(),
        functools.partial(counter_of, kind, backend),
    )
    published = series.publish(kind, method_name, method, kind.revision)
    published.unit, published.params = "instructions", kind.counted_params
