"""The further series of a user's graph: its compiling, and a model's leapfrog step."""

from typing import Any

from ...backends.table import DIRECT
from .. import lifecycle, stages
from .graph import UserGraph
from .leapfrog import Leapfrog
from .models import ModelGraph

_COLD = {"caches": "cold", "needs_first_run": False, "revision": 2}
# The settings of each one's stage.
METRICS: dict[str, dict[str, Any]] = {
    "compile": {"__doc__": "From `pytensor.function` to the first result, from cold.", **_COLD},
    "rewrite": {"__doc__": "The rewrites alone."},
    "memory": {"__doc__": "The most memory up to the first result.", "unit": "bytes", **_COLD},
}
_PROBES = {
    "compile": stages.compile_and_call,
    "rewrite": stages.rewrite,
    "memory": stages.peak_memory,
}


def of(kind: type[UserGraph]) -> dict[str, type]:
    """By the names that they must have in the workload's module."""

    def companion(word: str, base: type, attributes: dict[str, Any]) -> type:
        names = {"__module__": kind.__module__, "_published_as": f"{kind.__name__}.{word}"}
        return type(f"{word}_of_{kind.__name__}", (base,), names | attributes | {"_subject": kind})

    found = []
    for metric, settings in METRICS.items():
        own = {"probe": staticmethod(_PROBES[metric]), "samples": 1, "_metric": metric}
        own |= {"backends": kind._backends} if kind._backends else {}
        found.append(companion(metric, lifecycle.OnBackends, settings | own))
    if issubclass(kind, ModelGraph):
        about = "One leapfrog step of PyMC's NUTS."
        # It has no unwrapped call, as nothing random has.
        own = {"__doc__": about, "_trial_class": Leapfrog, "is_random": True}
        found.append(companion("leapfrog", kind, own | dict.fromkeys(DIRECT)))
    return {each.__name__: each for each in found}
