"""Loading what Numba would compile, if any process on this machine has compiled the same."""

import contextlib
import functools
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..api.libraries import numba
from . import numba_key
from .store import Store

# Mutual recursion names a function of the process that compiled it.
_UNRESOLVED = b".numba.unresolved$"


@dataclass
class NumbaStore:
    _store: Store
    _plain: Callable[..., Any]

    def compile(self, typing: Any, target: Any, function: Any, *given: Any, **options: Any) -> Any:
        """In place of `compile_extra`. Only a dispatcher names all of its options."""
        is_whole = not given and not options["flags"].no_compile and "library" not in options
        key = numba_key.of(function, options, target) if is_whole else None
        if key and (content := self._store.get(key)):
            # It may name a module or a class that this revision lacks.
            with contextlib.suppress(ImportError, AttributeError):
                return _loaded(content, target)
        result = self._plain(typing, target, function, *given, **options)
        if key and (content := _packed(result)):
            self._store.put(key, content)
        return result


def _packed(result: Any) -> bytes | None:
    """None for code that holds an address, or anything else of this process."""
    is_portable = not (
        result.objectmode or result.typing_error or result.library.has_dynamic_globals
    )
    is_portable = is_portable and all(each.can_cache for each in result.lifted)
    if not (is_portable and result.environment.can_cache() and numba_key.sure(result.signature)):
        return None
    try:
        # The annotated source takes long to write, and only people read it.
        content = numba.core.serialize.dumps(result._replace(type_annotation="")._reduce())
    except (pickle.PicklingError, TypeError, ValueError):
        return None
    return None if _UNRESOLVED in content else content


def _loaded(content: bytes, target: Any) -> Any:
    target.refresh()
    state = pickle.loads(content)
    result = _loaded_class()._rebuild(target, *state)
    result.state = state
    target.insert_user_function(result.entry_point, result.fndesc, [result.library])
    return result


@functools.cache
def _loaded_class() -> Any:
    """Numba can't save a result that it has loaded, and PyTensor's cache must get this one."""
    base = numba.core.compiler.CompileResult
    return type("Loaded", (base,), {"_reduce": lambda result: result.state})
