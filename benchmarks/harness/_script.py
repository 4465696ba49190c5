"""A script that times one series with PyTensor alone, for a bug report."""

import tokenize

from ._excerpt import Excerpt
from ._work import Work
from .backends import Backend
from .case import _SEED, Case
from .files import FileWorkload

_IMPORTS = {"import timeit", "import numpy as np", "import pytensor"}
_TIMING = """\
mode = {mode}
function = pytensor.function(inputs, outputs, {updates}mode=mode, on_unused_input="ignore")
function.trust_input = {trust_input}

timer = timeit.Timer(lambda: {call})
timer.timeit(1)  # The first call may compile.
calls, _ = timer.autorange()
seconds = min(timer.repeat(7, calls)) / calls
print(f"PyTensor {{pytensor.__version__}}: {{seconds * 1e6:,.2f}} microseconds a call")
"""


def of(case: Case, backend: Backend) -> str:
    workload, imports = case.workload, set(_IMPORTS)
    has_updates = bool(case.symbolic().updates)
    call = "function(**values)" if workload.by_keyword else "function(*arguments)"
    if backend.name == "jax":
        imports.add("import jax")
        call = f"jax.block_until_ready({call})"
    timing = _TIMING.format(
        mode=_mode(backend, workload),
        updates="updates=updates, " if has_updates else "",
        trust_input=workload.trust_input,
        call=call,
    )
    if isinstance(workload, FileWorkload):
        # The file comes first, since it may start with a __future__ import or set flags.
        with tokenize.open(workload.path) as file:
            parts = [file.read().rstrip(), _sorted(imports), _BUILDING_A_FILE]
    else:
        excerpt = Excerpt(type(workload), ("values", "graph"))
        imports |= {"import pytensor.tensor as pt", *excerpt.imports}
        parts = [_sorted(imports), *excerpt.definitions, _building(workload, has_updates)]
    return "\n\n\n".join(parts) + "\n" + timing


_BUILDING_A_FILE = """\
np.random.seed(0)
inputs, outputs, values = build()
if not isinstance(inputs, list | tuple):
    inputs = [inputs]
if not isinstance(values, list | tuple):
    values = [values]
arguments = [each.type.filter(value) for each, value in zip(inputs, values)]"""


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
