"""Any value as text that is the same in every process, and differs when the value does."""

import enum
import functools
import hashlib
import re
import types
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from .outline import digest

# Where a thing came from, how long it took, and what is worked out again from the rest.
_NOISE = frozenset().union(
    ("trace", "imported_by", "removed_by", "auto_name", "name", "_name"),
    ("call_counts", "call_times", "t_call", "t_fn", "profile", "import_time", "_compile_start"),
    ("total_time_linker", "total_fct_exec_time", "total_graph_rewrite_time"),
    ("_hash", "_hashval", "_hash_inner_graph", "_cmodule_key", "_c_code", "_abc_impl"),
)
# These are described apart, or have done their work by the time that a function exists.
_BY_NAME_ALONE = frozenset().union(
    ("Rewriter", "RewriteDatabase", "Function", "Feature", "ProfileStats", "Container"),
    ("PyTensorConfigParser", "ModuleCache", "Logger"),
)
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, type(...), np.generic)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LONGEST = 200


class Describer:
    """Subclasses say more of functions, classes and graphs than their names."""

    def __init__(self) -> None:
        self._open: set[int] = set()

    def __call__(self, value: Any) -> str:
        if isinstance(value, (*_SCALARS, np.dtype, enum.Enum)):
            text = repr(value)
            return text if len(text) <= _LONGEST else f"{text[:40]}... {digest(text)}"
        if id(value) in self._open:
            return "itself"
        self._open.add(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.discard(id(value))

    def settings(self, holder: Any) -> str:
        """The attributes that are plain data, so as not to follow it into all that it holds."""
        names = {*attributes_of(holder), *_members(holder.__class__)}
        found = {name: getattr(holder, name, None) for name in sorted(names - _NOISE)}
        plain = (f"{name}={self(value)}" for name, value in found.items() if is_plain(value))
        return f"{name_of(type(holder))}({', '.join(plain)})"

    def code(self, value: Any) -> str:
        """A function or a class."""
        return name_of(value)

    def instance(self, value: Any) -> str:
        kind: Any = type(value)
        if _BY_NAME_ALONE.intersection(base.__name__ for base in kind.__mro__):
            return name_of(kind)
        if is_a(value, "Variable"):
            return self(value.type) + (f" = {self(value.data)}" if is_a(value, "Constant") else "")
        if is_a(value, "Apply"):
            return f"a node of {name_of(type(value.op))}"
        if not is_own(kind) and kind.__repr__ is not object.__repr__ and not hasattr(value, "nnz"):
            return f"{name_of(kind)} {_ADDRESS.sub('', repr(value))}"
        state = _constants(kind) | attributes_of(value)
        fields = (f"{name}={self(state[name])}" for name in sorted(state.keys() - _NOISE))
        return f"{self.code(kind)}({', '.join(fields)})"

    def _compound(self, value: Any) -> str:
        if isinstance(value, types.ModuleType):
            return f"module {value.__name__}"
        if isinstance(value, type | types.FunctionType):
            return self.code(value)
        if isinstance(value, types.MethodType):
            return f"{self(value.__func__)} of {self(value.__self__)}"
        if isinstance(value, functools.partial):
            return f"partial{self([value.func, value.args, value.keywords])}"
        if isinstance(value, slice):
            return f"slice{self([value.start, value.stop, value.step])}"
        if isinstance(value, list | tuple | deque):
            return f"{type(value).__name__}({', '.join(map(self, list(value)))})"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self, value)))}}}"
        if isinstance(value, Mapping):
            entries = (f"{self(key)}: {self(each)}" for key, each in list(value.items()))
            return f"{{{', '.join(sorted(entries))}}}"
        if hasattr(type(value), "__array__") and not is_own(type(value)):
            return self._array(np.asarray(value))
        return self.instance(value)

    def _array(self, array: np.ndarray) -> str:
        if array.size <= 4 or array.dtype == object:
            content = self(array.tolist())
        else:
            content = hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest()
        flags = "" if array.flags.aligned else " unaligned"
        return f"{array.dtype}{array.shape} strides {array.strides}{flags} {content}"


def name_of(thing: Any) -> str:
    name = getattr(thing, "__qualname__", type(thing).__qualname__)
    return f"{getattr(thing, '__module__', '')}.{name}".removeprefix("pytensor.")


def is_own(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "pytensor"


def is_a(value: Any, *names: str) -> bool:
    """By the names of PyTensor's classes, which move between its modules."""
    return any(base.__name__ in names and is_own(base) for base in type(value).__mro__)


def is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_plain, value))
    if isinstance(value, dict):
        return is_plain(list(value.items()))
    return isinstance(value, _SCALARS)


def is_noise(name: str) -> bool:
    return name in _NOISE or _is_pythons(name)


def is_bookkeeping(name: str, value: Any) -> bool:
    """Of a global. Only a counter is left out by its name, since a function could have any."""
    is_counter = name in _NOISE and isinstance(value, int | float)
    return not callable(value) and (is_counter or _is_pythons(name))


def _is_pythons(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def attributes_of(value: Any) -> dict[str, Any]:
    slots = {name: getattr(value, name, None) for name in _members(value.__class__)}
    return slots | getattr(value, "__dict__", {})


@functools.cache
def _members(kind: Any) -> list[str]:
    """Slots, and the fields of a class that is written in C."""
    fields = (each for base in kind.__mro__ for each in vars(base).items())
    return [n for n, v in fields if isinstance(v, types.MemberDescriptorType) and not is_noise(n)]


@functools.cache
def _constants(kind: Any) -> dict[str, Any]:
    bases = filter(is_own, reversed(kind.__mro__))
    found = {name: value for base in bases for name, value in vars(base).items()}
    return {name: value for name, value in found.items() if is_plain(value) and not is_noise(name)}
