"""All that Numba would compile for a function, and all of PyTensor that it would run to do so.

It is found by following names from function to function, so nothing has to be compiled.
"""

import ast
from collections import defaultdict
from types import FunctionType
from typing import Any

from ..api.libraries import numba
from ..reading import numba_extensions, python_code
from ..reading.outline import Outline, digest
from ..reading.python_code import Generated
from ..reading.values import is_own, is_plain, name_of
from .graph import GraphDescriber

_USERS_FILE = "workload"


class Reach(GraphDescriber):
    def __init__(self, outline: Outline, generated: Generated) -> None:
        super().__init__()
        self._outline, self._generated = outline, generated
        self.texts: dict[str, set[str]] = defaultdict(set)
        # PyTensor's own, among those.
        self.definitions: set[str] = set()
        # Whether the compiled code may call back into Python.
        self.runs_python = False
        self._functions: dict[int, tuple[Any, str]] = {}
        self._followed: set[tuple[str, frozenset[str] | None]] = set()
        self._modules: set[str] = set()

    def items(self) -> dict[str, str]:
        return {name: "\n\n".join(sorted(texts)) for name, texts in self.texts.items()}

    def code(self, value: Any) -> str:
        if isinstance(value, type):
            self._follow_class(value)
            return name_of(value)
        if id(value) not in self._functions:
            self._functions[id(value)] = value, "itself"
            self._functions[id(value)] = value, self._function(value)
        return self._functions[id(value)][1]

    def instance(self, value: Any) -> str:
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            options = vars(value)["targetoptions"]
            self.runs_python |= not options.get("nopython", True)
            settings = [options, value.locals, type(value._cache), value._compiler.pipeline_class]
            return f"jit {self(value.py_func)} {self([*settings, value.signatures])}"
        if isinstance(value, numba.core.extending._Intrinsic):
            return f"intrinsic {self([value._defn, value._prefer_literal, value._ctor_kwargs])}"
        if wrapped := vars(value).get("_dispatcher") if hasattr(value, "__dict__") else None:
            return f"{name_of(type(value))} {self([wrapped.py_func, wrapped.targetoptions])}"
        if hasattr(type(value), "cache_info"):
            return f"cached {self(value.__wrapped__)}"
        return super().instance(value)

    def add_extensions(self) -> None:
        """What modules do to Numba as they are imported, which can bear on any function."""
        for file in self._outline.files():
            if file not in self._modules and (module := python_code.module_of(file)):
                self._modules.add(file)
                if self._uses_numba(file):
                    body = ast.parse(self._outline.texts[file]).body
                    self._add_statements(file, body, vars(module))

    def _uses_numba(self, file: str) -> bool:
        texts = (self._outline.texts[name] for name in self._outline.of(file))
        return any(map(numba_extensions.imports_numba, texts))

    def _add_statements(self, file: str, body: list[ast.stmt], namespace: dict[str, Any]) -> None:
        for statement in numba_extensions.effects(body, namespace):
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                self._follow_all(f"{file}::{statement.name}")
            else:
                self._add(f"what {file} does as it is imported", ast.unparse(statement), namespace)

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        names = self._outline.names_of(code)
        if not (names or code in self._generated or function.__module__ == _USERS_FILE):
            wrapped = getattr(function, "__wrapped__", None)
            return name_of(function) + (f" around {self(wrapped)}" if is_own(wrapped) else "")
        held, overloads = python_code.held_by(function), numba_extensions.overloads_of(function)
        state = self([held, function.__defaults__, function.__kwdefaults__, overloads])
        used = {name for each in python_code.nested(code) for name in each.co_names}
        # Names are followed into object mode too, but not the methods of an object such as an Op.
        self.runs_python |= "objmode" in used and not (names and is_plain(held))
        for name in names:
            # The function around a closure has run already, and Numba has no use for its names.
            is_closure = "<locals>" in code.co_qualname and "globals" not in used
            self._follow(name, frozenset(used) if is_closure else None)
        if names:
            return f"{name_of(function)} holding {state}"
        text, renamed = self._generated.text_of(code)
        bound = {renamed.get(n, n): v for n, v in function.__globals__.items() if n in used}
        name = python_code.without_numbers(code.co_name)
        whole = self._add(f"generated {name}", f"{text}\n# holding {state}", bound)
        return f"{name} {digest(whole)}"

    def _follow(self, name: str, only: frozenset[str] | None = None) -> None:
        if (name, only) not in self._followed:
            self._followed.add((name, only))
            self.definitions.add(name)
            module = python_code.module_of(name)
            named = (vars(module) if module else {}).items()
            namespace = {key: each for key, each in named if only is None or key in only}
            self._add(name, self._outline.texts[name], namespace)

    def _follow_all(self, prefix: str) -> None:
        for name in self._outline.of(prefix.partition("::")[0]):
            if name == prefix or name.startswith(f"{prefix}."):
                self._follow(name)

    def _follow_class(self, kind: type) -> None:
        """Numba runs the methods of its types and models, and none of a graph's."""
        for base in filter(is_own, kind.__mro__):
            file = f"{base.__module__.replace('.', '/')}.py"
            if self._uses_numba(file):
                self._follow_all(f"{file}::{base.__qualname__.partition('.<locals>')[0]}")

    def _add(self, name: str, text: str, namespace: dict[str, Any]) -> str:
        named = python_code.named_in(text, namespace, imports=True)
        whole = "\n".join([text, *(f"# {key} = {self(value)}" for key, value in named.items())])
        self.texts[name].add(whole)
        return whole
