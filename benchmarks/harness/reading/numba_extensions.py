"""How PyTensor extends Numba: its overloads, and what its modules do as they are imported."""

import ast
import re
from collections import defaultdict
from types import FunctionType
from typing import Any

from ..api.libraries import is_library_file, numba
from . import python_code
from .values import is_own, name_of

_IMPORTS_NUMBA = re.compile(r"^ *(from|import) (numba|llvmlite)\b", re.M)
# What these decorate is compiled only for code that names it.
_HARMLESS = ("njit", "jit", "intrinsic", "register_jitable", "vectorize", "guvectorize", "cfunc")
_REGISTERS = re.compile(
    r"(setattr|set_option|add_symbol|register_model|type_callable|typeof_impl|box|unbox)$"
    r"|lower_(builtin|cast|constant|getattr|setattr)"
)
_OF_AN_OVERLOAD = ("_overload_func", "_jit_options", "_inline", "_strict", "prefer_literal")


def imports_numba(source: str) -> bool:
    return ("numba" in source or "llvmlite" in source) and bool(_IMPORTS_NUMBA.search(source))


def effects(body: list[ast.stmt], namespace: dict[str, Any]) -> list[ast.stmt]:
    """The statements of a module that can bear on functions which don't name them."""

    def bears(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return any(_is_extension(each, namespace) for each in statement.decorator_list)
        return _has_effect(statement)

    return list(filter(bears, body))


def patchers(module: ast.Module) -> list[ast.stmt]:
    """Its functions and classes that would change Numba or LLVM if they ran."""
    imports = (each for each in ast.walk(module) if isinstance(each, ast.Import | ast.ImportFrom))
    aliases = (a for each in imports if imports_numba(ast.unparse(each)) for a in each.names)
    names = {alias.asname or alias.name.partition(".")[0] for alias in aliases}

    def patches(node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            return re.split(r"\W", ast.unparse(node))[0] in names
        return bool(_REGISTERS.match(getattr(node, "attr", None) or getattr(node, "id", "")))

    own = (each for each in module.body if isinstance(each, ast.FunctionDef | ast.ClassDef))
    return [each for each in own if any(map(patches, ast.walk(each)))]


def overloads_of(function: Any) -> list[Any]:
    """What Numba compiles in place of the function."""
    return [_facts(template) for template in _TEMPLATES.read().by_function.get(id(function), ())]


def on_libraries() -> list[Any]:
    """The overloads of a class, or of a library's function or method, that have been added."""
    return _TEMPLATES.read().on_libraries


class _Templates:
    """An index of Numba's registry, which only grows."""

    def __init__(self) -> None:
        self.by_function: dict[int, list[Any]] = defaultdict(list)
        self.on_libraries: list[Any] = []
        self._functions = self._attributes = 0

    def read(self) -> "_Templates":
        registry = numba.core.typing.templates.builtin_registry
        for function, kind in registry.globals[self._functions :]:
            for template in getattr(kind, "templates", ()):
                self.by_function[id(function)].append(template)
                if _is_added(template) and not is_written_here(function):
                    self.on_libraries.append([function, _facts(template)])
        for template in filter(_is_added, registry.attributes[self._attributes :]):
            self.on_libraries.append([template.key, template._attr, template._overload_func])
        self._functions, self._attributes = len(registry.globals), len(registry.attributes)
        return self


_TEMPLATES = _Templates()


def is_written_here(function: Any) -> bool:
    """Whether it is a function of PyTensor's or of a user's, and no library's."""
    return isinstance(function, FunctionType) and not is_library_file(function.__code__.co_filename)


def _is_added(template: Any) -> bool:
    return is_written_here(getattr(template, "_overload_func", None))


def _facts(template: Any) -> list[Any]:
    return [getattr(template, name, template) for name in _OF_AN_OVERLOAD]


def _is_extension(decorator: ast.expr, namespace: dict[str, Any]) -> bool:
    called, given = (
        (decorator.func, decorator.args) if isinstance(decorator, ast.Call) else (decorator, [])
    )
    used = python_code.named_in(ast.unparse(called), namespace, imports=False).values()
    for each in used:
        if is_own(each) or not name_of(each).startswith(("numba", "llvmlite")):
            return False
        if getattr(each, "__name__", "") in _HARMLESS:
            return False
        if getattr(each, "__name__", "") == "overload" and given:
            return not is_written_here(namespace.get(ast.unparse(given[0])))
    return True


def _has_effect(statement: ast.stmt) -> bool:
    """A plain constant has none, and is described for the functions that name it."""
    if isinstance(statement, ast.Import | ast.ImportFrom | ast.Pass):
        return False
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return True
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return has_call or not all(isinstance(target, ast.Name) for target in targets)
