"""Putting the store beneath Numba and JAX, for as long as a series is being made ready."""

import contextlib
import functools
import importlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..api import imports
from ..timing import instructions
from .numba_store import NumbaStore
from .store import Store

FOLDER = "PYTENSOR_BENCH_JITTED"
# Or JAX would keep only what is slow to compile.
_JAX_KEEPS_ALL = {
    "jax_persistent_cache_min_compile_time_secs": 0,
    "jax_persistent_cache_min_entry_size_bytes": -1,
}


@contextlib.contextmanager
def sharing() -> Iterator[None]:
    """Nothing may be timed in the block, since a compile there can be a mere load."""
    with contextlib.ExitStack() as stack:
        # Taken away, so that a block within this one adds no second store.
        if folder := os.environ.get(FOLDER):
            os.environ[FOLDER] = ""
            stack.callback(os.environ.update, {FOLDER: folder})
            # valgrind shows the compilers another processor.
            store = Store(Path(folder, "counted" if instructions.are_counted() else "timed"))
            for library, attach in (("numba", _under_numba), ("jax", _under_jax)):
                stack.callback(imports.after(library, functools.partial(attach, stack, store)))
        yield


def name_symbols_apart() -> None:
    """Numba numbers them by a counter, so code from two processes could clash (numba 10486)."""

    def apply(numba: Any) -> None:
        numba.core.bytecode.FunctionIdentity._unique_ids = iter(lambda: uuid.uuid4().int, None)

    imports.after("numba", apply)


def _under_numba(stack: contextlib.ExitStack, store: Store, numba: Any) -> None:
    """A dispatcher comes here only when its own cache, which is PyTensor's, has missed."""
    compiler = numba.core.compiler
    _replace(stack, compiler, "compile_extra", NumbaStore(store, compiler.compile_extra).compile)


def _under_jax(stack: contextlib.ExitStack, store: Store, jax: Any) -> None:
    """JAX's key is a digest of the program, which holds all that PyTensor has made."""
    cache: Any = importlib.import_module("jax._src.compilation_cache")
    stack.callback(cache.reset_cache)
    # JAX's own files are not written atomically, and a damaged one is never replaced.
    _replace(stack, cache, "get_file_cache", lambda path: (store, path))
    for name, value in (_JAX_KEEPS_ALL | {"jax_compilation_cache_dir": str(store._path)}).items():
        stack.callback(jax.config.update, name, jax.config.values[name])
        jax.config.update(name, value)
    cache.reset_cache()


def _replace(stack: contextlib.ExitStack, module: Any, name: str, value: object) -> None:
    stack.callback(setattr, module, name, getattr(module, name))
    setattr(module, name, value)
