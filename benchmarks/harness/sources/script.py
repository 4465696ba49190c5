"""A script that times one series with PyTensor alone, for a bug report."""

import re
import tokenize

from ..api.case import _SEED, Case
from ..api.work import Work
from ..backends.backend import _BLAS_BACKENDS, Backend
from .excerpt import Excerpt
from .files import FileWorkload
from .user.models import ModelGraph

_IMPORTS = {"import timeit", "import numpy as np", "import pytensor"}
_NOT_MAIN = re.compile(r"^if __name__ == .__main__.:", re.MULTILINE)
_TIMING = """\
mode = {mode}
function = {compiling}
function.trust_input = {trust_input}

timer = timeit.Timer(lambda: {call})
timer.timeit(1)  # The first call may compile.
calls, _ = timer.autorange()
seconds = min(timer.repeat(7, calls)) / calls
print(f"PyTensor {{pytensor.__version__}}: {{seconds * 1e6:,.2f}} microseconds a call")
"""


def of(case: Case, backend: Backend) -> str | None:
    if backend in _BLAS_BACKENDS.values():
        # What it printed would be the time with whichever BLAS its reader has.
        return None
    workload, imports = case.workload, set(_IMPORTS)
    graph = case.symbolic()
    has_updates = bool(graph.updates)
    call = "function(**values)" if workload.by_keyword else "function(*arguments)"
    timing = ""
    if backend.name == "jax":
        imports.add("import jax")
        call = f"jax.block_until_ready({call})"
        timing = 'jax.config.update("jax_cpu_enable_async_dispatch", False)\n'
    updates = "updates=updates, " if has_updates else ""
    compiling = f'pytensor.function(inputs, outputs, {updates}mode=mode, on_unused_input="ignore")'
    timing += _TIMING.format(
        mode=_mode(backend, workload),
        compiling=_COMPILING_A_MODEL if isinstance(workload, ModelGraph) else compiling,
        trust_input=workload.trust_input,
        call=call,
    )
    building = _BUILDING_A_FILE
    if isinstance(workload, ModelGraph):
        if not workload._model.has_gradient:
            return None
        building = _BUILDING_A_MODEL
    if isinstance(workload, FileWorkload):
        # The file comes first, since it may start with a __future__ import or set flags.
        with tokenize.open(workload.path) as file:
            parts = [_NOT_MAIN.sub("if False:", file.read().rstrip()), _sorted(imports), building]
    elif isinstance(workload, ModelGraph):
        excerpt = Excerpt(type(workload), ("build_model",))
        imports |= {"import pymc as pm", "import pytensor.tensor as pt", *excerpt.imports}
        start = f"build_model = {type(workload).__name__}().build_model\n"
        parts = [_sorted(imports), *excerpt.definitions, start + building]
    else:
        keys = [*case.names, *(getattr(workload, name) for name in workload.param_names)]
        excerpt = Excerpt(type(workload), ("values", "graph"), keys)
        imports |= {"import pytensor.tensor as pt", *excerpt.imports}
        parts = [_sorted(imports), *excerpt.definitions, _building(workload, has_updates)]
    return "\n\n\n".join(parts) + "\n" + timing


_BUILDING_A_FILE = """\
np.random.seed(0)
inputs, outputs, values, *rest = build()
updates = rest[0] if rest else globals().get("updates")
if not isinstance(inputs, list | tuple):
    inputs = [inputs]
if not isinstance(values, list | tuple):
    values = [values]
variables = [getattr(each, "variable", each) for each in inputs]
arguments = [each.type.filter(value) for each, value in zip(variables, values)]"""
_BUILDING_A_MODEL = """\
np.random.seed(0)
model = build_model()
model, point = model if isinstance(model, tuple) else (model, model.initial_point(0))
arguments = [np.concatenate([np.ravel(point[x.name]) for x in model.continuous_value_vars])]"""
_COMPILING_A_MODEL = """\
model.logp_dlogp_function(ravel_inputs=True, initial_point=point, mode=mode)._pytensor_function"""


def _building(workload: Work, has_updates: bool) -> str:
    shape = "x.shape" if workload.static_shapes else "(None,) * x.ndim"
    lines = [
        f"workload = {type(workload).__name__}()",
        *(f"workload.{name} = {getattr(workload, name)!r}" for name in workload.param_names),
        f"values = workload.values(np.random.default_rng({_SEED}))",
        "values = {name: np.asarray(value) for name, value in values.items()}",
        "arguments = list(values.values())",
        f"inputs = [pt.tensor(k, dtype=x.dtype.name, shape={shape}) for k, x in values.items()]",
        "outputs = workload.graph(*inputs)",
    ]
    if has_updates:
        lines.append("outputs, updates = outputs.outputs, outputs.updates")
    return "\n".join(lines)


def _mode(backend: Backend, workload: Work) -> str:
    mode = f'pytensor.compile.mode.get_mode("{backend.mode_name}")'
    if not backend.mode_name:
        mode = 'pytensor.compile.mode.Mode(linker="cvm", optimizer="fast_run")'
    excluded = ", ".join(map(repr, workload.excluding))
    return f"{mode}.excluding({excluded})" if excluded else mode


def _sorted(imports: set[str]) -> str:
    return "\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line)))
