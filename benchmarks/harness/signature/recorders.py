"""For each kind of backend: how to get its generated code, and call it without compiling that."""

import contextlib
import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..api.libraries import jax, numba, pytensor, torch
from ..backends.c import blas_flags
from ..reading.outline import Outline
from ..reading.python_code import Generated, dotted_names
from ..reading.values import is_plain
from .c_code import Modules
from .graph import GraphDescriber
from .numba_code import Reach
from .trace import PRODUCE, Trace

NUMBA_SOURCE = "pytensor/link/numba/"
_JAX_IMPORTS_LATE = (
    "jax.scipy.linalg",
    "jax.scipy.special",
    "jax._src.hijax",
    "jaxlib.mlir.dialects.mhlo",
)


@dataclass
class Recorder:
    """The rule for a backend that has no other: really call it, and see what Python runs."""

    outline: Outline
    trace: Trace
    generated: Generated
    modules: Modules
    # The files that would run if it compiled for real, beyond those that it is seen to run.
    compiler_files = ("pytensor/link/c/", "pytensor/compile/compilelock.py")

    # Whether the caller uses the results, and whether it needs their true values as well.
    results_are_used = needs_true_results = False

    def install(self) -> None:
        """Once, before the processes of the series are forked."""

    def after_warm_up(self) -> None:
        """Likewise, when the backend's modules have been imported."""

    def before_calls(self, function: Any) -> None:
        """Replace its native code with something that returns outputs of the right types."""

    @property
    def has_code(self) -> bool:
        """Whether `code` holds all that the functions run."""
        return True

    @property
    def follows_numba(self) -> bool:
        """Whether `code` holds what Numba compiles."""
        return False

    def code(self) -> dict[str, str]:
        return self.modules.items()

    def definitions(self) -> set[str]:
        """Those of PyTensor's that `code` rests on, and that did not run."""
        return set()

    def settings(self) -> dict[str, Any]:
        return {}


class C(Recorder):
    def before_calls(self, function: Any) -> None:
        nodes, thunks = (getattr(function.vm, name, []) for name in ("nodes", "thunks"))
        # What an Op's Python does can depend on the values, so those need their real inputs.
        if self.modules.can_call_python or not all(hasattr(each, "cthunk") for each in thunks):
            return
        wanted = function.maker.fgraph.outputs
        if all(map(_is_dense, wanted)):
            for node, thunk in zip(nodes, thunks, strict=True):
                cells = [
                    (v, c) for v, c in zip(node.outputs, thunk.outputs, strict=True) if v in wanted
                ]
                self.modules.stand_ins[id(thunk.cthunk)] = functools.partial(_fill, cells)


class LinkedC(C):
    def install(self) -> None:
        # For good, since a module is compiled only once it is called.
        pytensor.config.blas__ldflags = blas_flags()


class Numba(Recorder):
    @property
    def follows_numba(self) -> bool:
        return True

    def install(self) -> None:
        self._reach = Reach(self.outline, self.generated)
        self._compiled: list[Any] = []
        # What one series has left on disk must not spare another any work.
        cache = importlib.import_module("numba.core.caching").Cache
        cache.load_overload = cache.save_overload = lambda *arguments: None
        dispatcher = numba.core.dispatcher.Dispatcher
        plain = dispatcher._compile_for_args

        def compile_for_args(own: Any, *arguments: Any) -> Any:
            self._compiled.append(own)
            return plain(own, *arguments)

        dispatcher._compile_for_args = compile_for_args

    def after_warm_up(self) -> None:
        with self.trace.phase(PRODUCE):
            self._reach.add_extensions()
        self._reach.runs_python = False
        # Once here, in place of once in each fork.
        for name in self.outline.under((NUMBA_SOURCE,)):
            dotted_names(self.outline.texts[name])

    def before_calls(self, function: Any) -> None:
        jitted, outputs = getattr(function.vm, "jit_fn", None), function.maker.fgraph.outputs
        self._reach(jitted)
        is_jitted = isinstance(jitted, numba.core.dispatcher.Dispatcher)
        if not is_jitted or self._reach.runs_python:
            return

        def results(*arguments: Any) -> tuple[Any, ...]:
            with self.trace.phase(PRODUCE):
                self._reach.texts["argument types"].add(str([*map(numba.typeof, arguments)]))
                generator = next((a for a in arguments if isinstance(a, np.random.Generator)), None)
                return tuple(_zeros(each) if _is_dense(each) else generator for each in outputs)

        vars(jitted)["_compile_for_args"] = lambda *arguments: results

    def code(self) -> dict[str, str]:
        self._reach(self._compiled)
        self._reach.add_extensions()
        return super().code() | self._reach.items()

    def definitions(self) -> set[str]:
        return self._reach.definitions

    def settings(self) -> dict[str, Any]:
        options = vars(numba.core.config).items()
        return {
            f"numba.{name}": each for name, each in options if name.isupper() and is_plain(each)
        }


class Jax(Recorder):
    def install(self) -> None:
        self._lowered: list[str] = []
        self._plain = jax.jit
        self._is_calling = False
        # Once here, in place of once in each fork.
        for name in _JAX_IMPORTS_LATE:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        vars(importlib.import_module("jax"))["jit"] = vars(jax)["jit"] = self._jit
        linker = importlib.import_module("pytensor.link.jax.linker").JAXLinker
        self.trace.wrap(linker, "fgraph_convert", PRODUCE)

    @property
    def has_code(self) -> bool:
        """Not if the jitted function is called without PyTensor's wrapper."""
        return bool(self._lowered)

    def code(self) -> dict[str, str]:
        return super().code() | {"StableHLO": "\n".join(self._lowered)}

    def settings(self) -> dict[str, Any]:
        return {f"jax.{name}": each for name, each in jax.config.values.items()}

    def _jit(self, *given: Any, **options: Any) -> Any:
        jitted = self._plain(*given, **options)
        if not (given and self.trace.is_runtime):
            return jitted
        calls: list[Callable[..., Any]] = []

        def call(*arguments: Any) -> Any:
            if not self.trace.is_runtime:
                return jitted(*arguments)
            with self.trace.phase(PRODUCE):
                calls[:] = calls or [self._lower(jitted, options, arguments)]
            return calls[0](*arguments)

        return call

    def _lower(self, jitted: Any, options: Any, arguments: Any) -> Callable[..., Any]:
        lowered = jitted.lower(*arguments)
        text = lowered.as_text()
        self._lowered += [GraphDescriber()([options, [*map(type, arguments)]]), text]
        if "callback" in text or self.needs_true_results:
            return jitted
        outputs = jax.tree.map(lambda out: np.zeros(out.shape, out.dtype), lowered.out_info)
        outputs = jax.device_put(outputs) if self.results_are_used else outputs
        return lambda *arguments: outputs


class Torch(Recorder):
    """torch.compile compiles the Python that an eager call runs, so that call shows all of it."""

    def install(self) -> None:
        self._options: list[Any] = []

        def compile_nothing(function: Any, **options: Any) -> Any:
            self._options.append(options)
            return function

        importlib.import_module("torch._dynamo")
        vars(importlib.import_module("torch"))["compile"] = vars(torch)["compile"] = compile_nothing

    def settings(self) -> dict[str, Any]:
        found = {"torch.compile": self._options, "torch.grad": torch.is_grad_enabled()}
        for part in ("_dynamo", "_inductor"):
            config = importlib.import_module(f"torch.{part}.config").shallow_copy_dict()
            found |= {f"torch.{part}.{n}": each for n, each in config.items() if is_plain(each)}
        # It only says where torch is installed.
        found.pop("torch._dynamo.base_dir", None)
        return found


def _is_dense(variable: Any) -> bool:
    return type(variable.type).__name__ == "TensorType"


def _zeros(variable: Any) -> np.ndarray:
    return np.zeros([1 if n is None else n for n in variable.type.shape], variable.type.dtype)


def _fill(cells: list[tuple[Any, list[Any]]]) -> None:
    for variable, cell in cells:
        cell[0] = _zeros(variable)
