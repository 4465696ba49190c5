"""A digest of the work, by which a test notices a change that `revision` does not declare."""

import hashlib
import inspect
import re

import numpy as np

from ..api.graphs import as_list
from ..api.libraries import pytensor
from .dispatch import Layered
from .lifecycle import Stage
from .series import Params
from .workload import Workload, case_of

_SETTINGS = ("excluding", "trust_input", "by_keyword", "static_shapes")


def of(owner: type[Workload] | type[Stage] | type[Layered], params: Params) -> str:
    """It depends on the PyTensor release, so the test fixes one."""
    if issubclass(owner, Workload):
        parts = _of_workload(owner, params)
    elif issubclass(owner, Layered):
        # Building its calls would need torch, so their source stands for them.
        parts = inspect.getsource(owner.calls).split()
    else:
        parts = [owner.caches, owner.probe.__name__]
        if subject := owner._subject_of(params):
            parts += _of_workload(*subject)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def _of_workload(kind: type[Workload], params: Params) -> list[str]:
    case = case_of(kind, params)
    graph = case.symbolic()
    outputs = [*as_list(graph.outputs), *graph.updates.values()]
    printed = pytensor.dprint(outputs, file="str", print_type=True)
    return [
        # Addresses and printed arrays differ between machines. The answer covers the constants.
        re.sub(r"0x[0-9a-fA-F]+|\[[^\]]*\.\.\.[^\]]*\]+", "", printed),
        *(repr(getattr(case.workload, name)) for name in _SETTINGS),
        *(_summary(array) for array in [*case.inputs, *case.problem.answer]),
    ]


def _summary(array: np.ndarray) -> str:
    """Rounded, since processors differ in the last digits."""
    return f"{array.dtype}{array.shape}{array.strides} {np.abs(array.astype(float)).sum():.4g}"
