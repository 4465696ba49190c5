"""The Python that links a function and runs in its calls, with the settings that it reads."""

import gc
import os
import re
import sys
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ..api.libraries import pytensor
from ..reading import python_code
from ..reading.values import is_plain
from .graph import GraphDescriber
from .recorders import Recorder
from .trace import FIRST_CALL, LATER_CALL, RUNTIME

# The host sets these for each install.
_OWN_VARIABLES = re.compile(r"PYTENSOR_BENCH_|PYTENSORRC|PYTENSOR_FLAGS|NUMBA_CACHE_DIR|TMPDIR")


def items_of(recorder: Recorder, functions: list[Any], inherited: dict[str, str]) -> dict[str, str]:
    """`inherited` is the environment from before PyTensor was imported."""
    describe = GraphDescriber()
    items = sources(recorder, describe)
    words = {
        w for text in items.values() for n in python_code.dotted_names(text) for w in n.split(".")
    }
    for name in recorder.definitions():
        words.update(
            *(n.split(".") for n in python_code.dotted_names(recorder.outline.texts[name]))
        )
    for name in words.intersection(pytensor.config._config_var_dict):
        items[f"config.{name}"] = describe(getattr(pytensor.config, name))
    settings = sorted((recorder.settings() | _of_process(inherited)).items())
    return items | {
        "settings of the libraries": "\n".join(f"{n} = {describe(v)}" for n, v in settings),
        "settings of the function": "\n".join(map(describe.settings, _holders(functions))),
        "other libraries' functions in a call": "\n".join(_foreign(recorder)),
    }


def sources(recorder: Recorder, describe: GraphDescriber) -> dict[str, str]:
    outline, texts = recorder.outline, defaultdict(set)
    for name in {n for code in recorder.trace.codes(*RUNTIME) for n in outline.names_of(code)}:
        module, text = python_code.module_of(name), outline.texts[name]
        named = python_code.named_in(text, vars(module) if module else {}, imports=False)
        values = (f"# {key} = {describe(value)}" for key, value in named.items())
        texts[name].add("\n".join([text, *values]))
    for code, held in recorder.trace.closures:
        plain = {name: value for name, value in held.items() if is_plain(value)}
        for name in outline.names_of(code) if plain else ():
            texts[name].add(f"# {code.co_name} holds {describe(plain)}")
    for code in recorder.trace.codes(FIRST_CALL, LATER_CALL):
        if code in recorder.generated:
            name = f"generated {python_code.without_numbers(code.co_name)}"
            texts[name].add(recorder.generated.text_of(code)[0])
    return {name: "\n".join(sorted(own, reverse=True)) for name, own in texts.items()}


def _holders(functions: list[Any]) -> list[Any]:
    found = []
    for function in functions:
        maker = function.maker
        found += [function, function.vm, maker, maker.linker, *maker.inputs, *maker.outputs]
        found += [*function.input_storage, *function.output_storage]
    return found


def _foreign(recorder: Recorder) -> list[str]:
    """A wrapper from another library, put around one of PyTensor's functions, shows here."""
    own = str(recorder.outline.site), str(Path(__file__).parents[1])
    names = (
        f"{Path(code.co_filename).name} {code.co_qualname}"
        for code in recorder.trace.codes(LATER_CALL)
        if not code.co_filename.startswith(own) and code not in recorder.generated
    )
    return sorted(set(names))


def _of_process(inherited: dict[str, str]) -> dict[str, Any]:
    changed = {n: v for n, v in os.environ.items() if inherited.get(n) != v}
    return {
        "environment": {n: v for n, v in changed.items() if not _OWN_VARIABLES.match(n)},
        "collector": [gc.isenabled(), gc.get_threshold(), gc.callbacks],
        "hooks": [sys.gettrace(), sys.getprofile(), sys.getswitchinterval()],
        "threads": threading.active_count(),
        "tracemalloc": "tracemalloc" in sys.modules and sys.modules["tracemalloc"].is_tracing(),
        "numpy": [np.geterr(), np.getbufsize()],
    }
