"""PyTensor's backends: how each is asked for, and how it is called without the wrapper."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..api import compat
from ..api.errors import Skipped, describe
from ..api.graphs import Graph
from ..api.libraries import pytensor
from ..api.work import Work
from ..timing import guards, settings
from . import c
from .runtime import NumPy
from .table import ENTRIES


@dataclass(frozen=True)
class Backend:
    name: str
    # PyTensor's name for the mode. C has none that means C in every release.
    mode_name: str | None
    linker: str
    runtime: NumPy
    # The large package that the host must install first.
    layer: str | None = None
    # The class in signature/recorders.py that gets its generated code.
    recorder: str = "Recorder"

    def mode(self, workload: Work) -> Any:
        modes = importlib.import_module("pytensor.compile.mode")
        mode = modes.get_mode(self.mode_name or modes.Mode(linker="cvm", optimizer="fast_run"))
        compat.forget_earlier_functions(mode.linker)
        mode = _as_configured(mode, modes)
        return mode.excluding(*workload.excluding) if workload.excluding else mode

    def compile(self, graph: Graph, workload: Work) -> Any:
        self.runtime.start()
        with self._lacking(graph), self.runtime.compiling():
            function = pytensor.function(
                graph.inputs, graph.outputs, **self._options(graph, workload)
            )
        function.trust_input = workload.trust_input
        return function

    def _options(self, graph: Graph, workload: Work) -> dict[str, Any]:
        """Those of `pytensor.function`."""
        mode = self.mode(workload)
        mode = mode.including(*graph.including) if graph.including else mode
        return {"updates": graph.updates, "mode": mode, "on_unused_input": "ignore"}

    @contextlib.contextmanager
    def _lacking(self, graph: Graph) -> Iterator[None]:
        try:
            yield
        except NotImplementedError as error:
            if not graph.may_lack_ops:
                raise
            raise Skipped(f"the {self.name} backend can't run it: {describe(error)}") from error

    def verify(self, function: Any, workload: Work) -> None:
        guards.revision_is_the_labelled_one()
        guards.linker_is(function, self.linker)
        guards.graph_is_intact(function, workload)
        if not (workload._process or isinstance(self.runtime, c.WithBlas)):
            settings.require_no_blas()

    def unwrap(self, function: Any) -> Callable[..., Any]:
        return function.vm.jit_fn if self.mode_name else c.virtual_machine(function)


def _as_configured(mode: Any, modes: Any) -> Any:
    """With the rewrites that a user's file chooses, which PyTensor gives only its default mode."""
    config = pytensor.config
    chosen = "fast_compile" if config.mode == "FAST_COMPILE" else config.optimizer
    if chosen not in ("fast_run", "o4"):
        own = mode.provided_optimizer
        mode = modes.Mode(mode.linker, chosen)
        if not isinstance(own, str):
            mode = mode.including(*set(own.include) - {"fast_run"}).excluding(*own.exclude)
    for change in ("excluding", "including", "requiring"):
        if names := getattr(config, f"optimizer_{change}"):
            mode = getattr(mode, change)(*names.split(":"))
    return mode


def _backend(name: str, entry: dict[str, Any]) -> Backend:
    module, _, kind = entry["runtime"].partition(".")
    runtime = getattr(importlib.import_module(f".{module}", __package__), kind)()
    layer, recorder = entry.get("layer"), entry.get("recorder", Backend.recorder)
    return Backend(name, entry.get("mode"), entry["linker"], runtime, layer, recorder)


BACKENDS = {name: _backend(name, entry) for name, entry in ENTRIES.items()}
CUDA_BACKENDS = {name: _backend(name, e | e["cuda"]) for name, e in ENTRIES.items() if "cuda" in e}
_BLAS_BACKENDS = {name: _backend(name, e | e["blas"]) for name, e in ENTRIES.items() if "blas" in e}
