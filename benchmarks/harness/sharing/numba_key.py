"""The key of one of Numba's compiles: a digest of all that decides its code, or none at all."""

import ast
import functools
import os
import sys
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from ..api.libraries import is_library_file, numba
from ..reading import numba_extensions
from ..reading.values import is_plain
from .fingerprint import Doubt, Fingerprint


def of(function: Any, options: dict[str, Any], target: Any) -> str | None:
    """None if anything is in doubt. `options` has the types of the arguments, and the flags."""
    numba.core.config.reload_config()
    config = vars(numba.core.config).items()
    settings = {n: v for n, v in config if n.isupper() and is_plain(v) and n != "CACHE_DIR"}
    extensions = _extensions(len(sys.modules))
    surroundings = _rules(), target.codegen().magic_tuple(), repr(settings), extensions
    return sure([*surroundings, numba_extensions.on_libraries(), function, options])


def sure(value: Any) -> str | None:
    try:
        return Fingerprint().whole(value)
    except (Doubt, RecursionError):
        return None


@functools.cache
def _rules() -> str:
    """An entry is found only by the code that would have written it."""
    return Fingerprint().whole(
        [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    )


@functools.cache
def _extensions(modules_imported: int) -> str:
    """Of PyTensor, and of a user's files and tests. The first folder of the path is PyTensor's."""
    layers = tuple(os.environ["PYTHONPATH"].split(os.pathsep)[1:])
    files = {
        n: vars(each).get("__file__") or ""
        for n, each in list(sys.modules.items())
        if isinstance(each, ModuleType)
    }
    own = (n for n, file in files.items() if not (is_library_file(file) or file.startswith(layers)))
    return " ".join(filter(None, map(_of_module, sorted(own))))


@functools.cache
def _of_module(name: str) -> str | None:
    """What a module does to Numba as it is imported or later, which can bear on any function."""
    module = sys.modules[name]
    file = vars(module).get("__file__") or ""
    source = (
        decode_source(Path(file).read_bytes())
        if file.endswith(".py") and Path(file).is_file()
        else ""
    )
    if not (numba_extensions.imports_numba(source) or name.startswith("pytensor.link.numba")):
        return None
    tree = ast.parse(source)
    effects = numba_extensions.effects(tree.body, vars(module)) + numba_extensions.patchers(tree)
    codes = [compile(ast.Module([each], []), file, "exec") for each in effects]
    fingerprint = Fingerprint(is_strict=False)
    named = [fingerprint.named_by(code, vars(module)) for code in codes]
    return fingerprint.whole([codes, named]) if codes else None
