"""A digest of a live value and of all the code that it can reach, alike in every process.

A library's objects go by their names, since the store is for one set of packages. What can't be
followed to its end is a doubt.
"""

import builtins
import dis
import enum
import functools
import hashlib
import importlib
import sys
import types
from abc import ABC
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..api.libraries import is_library, is_library_file, numba
from ..reading import numba_extensions
from ..reading.python_code import held_by, nested, without_numbers
from ..reading.values import _SCALARS, Describer, attributes_of, is_a, is_own, name_of

_PLAIN = (*_SCALARS, np.dtype)
# Their methods lead to all of PyTensor. Numba can't compile them, but an overload could read one.
_UNBOUNDED = {"Op", "Apply", "Variable", "Type", "FunctionGraph", "PyTensorConfigParser"}
# With these, code can reach what it does not name.
_UNNAMED = (globals, eval, exec, open, __import__, importlib.import_module)
_OF_EVERY_CLASS = ("__dict__", "__weakref__", "__doc__", "__annotations__", "_abc_impl")
_MISSING = "not defined"


class Doubt(Exception):
    """The message names what can't be followed."""


class Fingerprint:
    def __init__(self, is_strict: bool = True) -> None:
        """Unless it is strict, what is in doubt counts by its name."""
        self._is_strict = is_strict
        # By identity: the value, which keeps its identity from being reused, and its text.
        self._seen: dict[int, tuple[Any, str]] = {}

    def whole(self, value: Any) -> str:
        return hashlib.sha256(self(value).encode(errors="backslashreplace")).hexdigest()[:32]

    def __call__(self, value: Any) -> str:
        if isinstance(value, (*_PLAIN, enum.Enum)):
            return f"{type(value).__name__} {value!r}"
        if type(value) in (tuple, list):
            return f"{type(value).__name__}({', '.join(map(self, value))})"
        if type(value) is dict:
            return f"dict {self(list(value.items()))}"
        if isinstance(value, set | frozenset):
            return f"set({', '.join(sorted(map(self, value)))})"
        if id(value) not in self._seen:
            self._seen[id(value)] = value, f"number {len(self._seen)}"
            self._seen[id(value)] = value, self.whole(self._facts(value))
        return self._seen[id(value)][1]

    def named_by(self, code: CodeType, namespace: dict[str, Any]) -> list[Any]:
        """The values of the globals that it reads, and of what it imports."""
        found = []
        for module, (first, *rest) in _paths(code):
            if module is None:
                value = namespace.get(first, vars(builtins).get(first, _MISSING))
            else:
                value = self._imported(module, first, namespace)
            found.append(functools.reduce(_step, rest, value))
        return found

    def _imported(self, module: str, name: str, namespace: dict[str, Any]) -> Any:
        package = module.partition(".")[0]
        if is_library(package):
            return f"{module} {name}"
        if package and package not in sys.modules:
            return self._doubt(f"an import of {module}")
        try:
            found = importlib.import_module(module, namespace.get("__package__"))
            return getattr(found, name) if name else found
        except (ImportError, AttributeError):
            return self._doubt(f"an import of {module}")

    def _facts(self, value: Any) -> Any:
        if any(value is each for each in _UNNAMED):
            return self._doubt(value.__name__)
        if isinstance(value, ModuleType):
            return value.__name__ if is_library(value.__name__) else self._doubt(value.__name__)
        if _goes_by_name(value):
            return value.__module__, value.__qualname__
        if isinstance(value, CodeType):
            return _code(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        return type(value).__name__, self._state(value)

    def _function(self, function: FunctionType) -> Any:
        if hasattr(function, "registry"):
            return self._doubt(f"the dispatch of {name_of(function)}")
        overloads, earlier = numba_extensions.overloads_of(function), len(self._seen)
        try:
            return self(self._body(function)), overloads
        except Doubt:
            if not any(numba_extensions.is_written_here(each[0]) for each in overloads):
                raise
        # It holds an Op for Python's use, so Numba can compile only its overloads.
        while len(self._seen) > earlier:
            self._seen.popitem()
        return function.__code__, overloads

    def _body(self, function: FunctionType) -> Any:
        code, namespace = function.__code__, function.__globals__
        attributes = {n: v for n, v in vars(function).items() if not n.startswith("__")}
        own = held_by(function), function.__defaults__, function.__kwdefaults__, attributes, code
        # Object mode finds a function again by its name, and Numba its globals by their module.
        module = namespace.get("__name__", "")
        name = "" if _is_generated(code) else function.__qualname__
        is_libraries = is_library_file(code.co_filename) and (
            getattr(sys.modules.get(module), "__dict__", None) is namespace
        )
        return own, module, name, None if is_libraries else self.named_by(code, namespace)

    def _class(self, kind: type) -> Any:
        if _is_unbounded(kind) or is_library(kind.__module__):
            return self._doubt(name_of(kind))
        members = {n: v for n, v in vars(kind).items() if n not in _OF_EVERY_CLASS}
        return kind.__qualname__, kind.__bases__, members

    def _state(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray and value.dtype != object:
            return Describer()(value), value.flags.writeable
        if isinstance(value, np.ufunc):
            return value.__name__, value is getattr(np, value.__name__, None)
        if isinstance(value, numba.types.Type):
            return kind, value.name, value.key
        if isinstance(value, numba.core.serialize.ReduceMixin):
            return _jitted(value)
        if isinstance(value, tuple):
            return kind, list(value)
        for wrapper, names in _WRAPPERS.items():
            if isinstance(value, wrapper):
                return [getattr(value, name) for name in names]
        if isinstance(value, numba.core.typing.Signature):
            return value.return_type, value.args, value.recvr
        if value is numba.objmode:
            return None
        if kind.__module__ == "llvmlite.ir.types":
            return str(value)
        is_option = kind.__module__ in ("numba.core.compiler", "numba.core.cpu_options")
        # A library's class, such as dict, can hold more than its attributes show.
        is_opaque = any(is_library(each.__module__) for each in set(kind.__mro__) - {object, ABC})
        if _is_unbounded(kind) or (is_opaque and not is_option):
            return self._doubt(f"a {name_of(kind)}")
        return kind, attributes_of(value)

    def _doubt(self, reason: str) -> str:
        if self._is_strict:
            raise Doubt(reason)
        return reason


# And the attributes that say all about each.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    type(functools.cache(id)): ("__wrapped__",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    slice: ("start", "stop", "step"),
}


def _is_unbounded(kind: type) -> bool:
    return any(each.__name__ in _UNBOUNDED and is_own(each) for each in kind.__mro__)


def _goes_by_name(value: Any) -> bool:
    module, name = (getattr(value, each, None) for each in ("__module__", "__qualname__"))
    if not (isinstance(module, str) and isinstance(name, str) and is_library(module)):
        return False
    # Such as NoneType, which has no name in its module.
    is_builtin = module == "builtins" and isinstance(value, type)
    return is_builtin or vars(sys.modules[module]).get(name) is value


def _jitted(value: Any) -> Any:
    """A dispatcher, an intrinsic or a ufunc."""
    state = {name: each for name, each in value._reduce_states().items() if name != "uuid"}
    own = vars(value)
    options = own.get("_prefer_literal"), own.get("_ctor_kwargs")
    pipeline = getattr(own.get("_compiler"), "pipeline_class", None)
    # PyTensor's key decides what its callers get, so a fault in it must not be passed over.
    locator: Any = getattr(getattr(own.get("_cache"), "_impl", None), "locator", None)
    return state, options, pipeline, locator.get_disambiguator() if is_own(locator) else None


def _is_generated(code: CodeType) -> bool:
    return not code.co_filename.endswith(".py")


def _code(code: CodeType) -> Any:
    """Without its place, its docstring and the names of globals, whose values count instead."""
    steps = [each for each in _instructions(code) if each.opname != "LOAD_GLOBAL"]
    names = [each.argval for each in steps if each.opcode in dis.hasname]
    constants = [code.co_consts[each.arg or 0] for each in steps if each.opcode in dis.hasconst]
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    variables = code.co_varnames + code.co_cellvars + code.co_freevars
    if _is_generated(code):
        # PyTensor's counters depend on all that the process has made before.
        variables = tuple(map(without_numbers, variables))
    return code.co_code, code.co_exceptiontable, constants, names, counts, variables


@functools.lru_cache(maxsize=4096)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


@functools.lru_cache(maxsize=4096)
def _paths(code: CodeType) -> list[tuple[str | None, tuple[str, ...]]]:
    """Each dotted name that it reads, with the module if an import in it provides the name."""
    return [path for each in nested(code) for path in _own_paths(each)]


def _own_paths(code: CodeType) -> Iterator[tuple[str | None, tuple[str, ...]]]:
    steps = _instructions(code)
    for position, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            end = position + 1
            while steps[end].opname in ("LOAD_ATTR", "LOAD_METHOD"):
                end += 1
            yield None, tuple(each.argval for each in steps[position:end])
        elif step.opname == "IMPORT_NAME":
            level, names = steps[position - 2].argval, steps[position - 1].argval
            yield from (("." * level + step.argval, (name,)) for name in names or [""])


def _step(holder: Any, name: str) -> Any:
    """Into a module or the config, and to a class's constant. Anything else counts as a whole."""
    if isinstance(holder, ModuleType) or is_a(holder, "PyTensorConfigParser"):
        return getattr(holder, name, _MISSING)
    is_constant = isinstance(holder, type) and isinstance(getattr(holder, name, holder), _PLAIN)
    return getattr(holder, name) if is_constant else holder
