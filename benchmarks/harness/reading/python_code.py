"""Python code as text: what PyTensor generates, and the values that its own source names."""

import ast
import builtins
import dis
import functools
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .outline import without_docstrings
from .values import is_bookkeeping, is_own

_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_LOCAL_IMPORT = re.compile(
    r"^ *(?:from (pytensor[\w.]*) import .*|import (pytensor[\w.]*).*)$", re.M
)
_NUMBERED = re.compile(r"_?[0-9a-f]{16,}|_\d+")


class Generated:
    """Keeps the source of what PyTensor compiles from strings."""

    def __init__(self) -> None:
        self._sources: dict[int, tuple[CodeType, str | bytes]] = {}

    def watch(self) -> None:
        """An audit hook would do too, but slows rewriting by a fifth."""
        plain = builtins.compile

        def keep(source: Any, *arguments: Any, **options: Any) -> Any:
            made = plain(source, *arguments, **options)
            is_text = isinstance(source, str | bytes) and isinstance(made, CodeType)
            if is_text and sys._getframe(1).f_globals.get("__name__", "").startswith("pytensor."):
                self._sources |= {id(code): (code, source) for code in nested(made)}
            return made

        vars(builtins)["compile"] = keep

    def __contains__(self, code: CodeType) -> bool:
        return id(code) in self._sources or code.co_filename == "<string>"

    def text_of(self, code: CodeType) -> tuple[str, dict[str, str]]:
        """Its source, or else its bytecode, and the names in it that have been numbered anew."""
        if id(code) not in self._sources:
            return "\n".join(_instructions(code)), {}
        return _renumbered(self._sources[id(code)][1])


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def held_by(function: FunctionType) -> list[Any]:
    """The contents of its closure."""

    def content(cell: Any) -> Any:
        try:
            return cell.cell_contents
        except ValueError:
            return None

    return [content(cell) for cell in function.__closure__ or ()]


def without_numbers(name: str) -> str:
    return _NUMBERED.sub("", name)


def module_of(definition: str) -> ModuleType | None:
    file = definition.partition("::")[0].removesuffix(".py").removesuffix("/__init__")
    return sys.modules.get(file.replace("/", "."))


@functools.cache
def dotted_names(text: str) -> list[str]:
    """Words in strings count too, since they may be code that is generated."""
    return sorted(set(_DOTTED_NAME.findall(text)))


def named_in(text: str, namespace: dict[str, Any], imports: bool) -> dict[str, Any]:
    """The globals that the text names, each followed through modules as far as it is spelt out.

    With `imports`, an import inside a function is carried out if it has not been yet.
    """
    local: dict[str, Any] = {}
    for module, statement in _imports_in(text):
        if imports or module in sys.modules:
            exec(statement, local)
    values = {}
    for dotted in dotted_names(text):
        path, *rest = dotted.split(".")
        if path in local or path in namespace:
            value = local[path] if path in local else namespace[path]
            for name in rest:
                is_holder = isinstance(value, ModuleType) or (
                    isinstance(value, type) and is_own(value)
                )
                if not (is_holder and name in vars(value)):
                    break
                path, value = f"{path}.{name}", vars(value)[name]
            if not is_bookkeeping(path.rpartition(".")[2], value):
                values[path] = value
    return values


@functools.cache
def _imports_in(text: str) -> list[tuple[str, str]]:
    found = _LOCAL_IMPORT.finditer(text) if "import " in text else ()
    return [(each[1] or each[2], each[0].strip()) for each in found]


@functools.cache
def _renumbered(source: str | bytes) -> tuple[str, dict[str, str]]:
    """PyTensor's counters depend on all that the process has made before."""
    tree, renamed = without_docstrings(ast.parse(source)), dict[str, str]()
    counts: dict[str, int] = {}
    for node in _in_order(tree):
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node), "")
        name = getattr(node, field, "")
        if (stem := without_numbers(name)) != name:
            if name not in renamed:
                counts[stem] = counts.get(stem, 0) + 1
                renamed[name] = f"{stem}_{counts[stem]}"
            setattr(node, field, renamed[name])
    return ast.unparse(tree), renamed


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)


def _instructions(code: CodeType) -> Iterator[str]:
    for each in nested(code):
        yield f"def {each.co_name}{each.co_varnames} {each.co_exceptiontable.hex()}"
        for step in dis.get_instructions(each):
            argument = "" if isinstance(step.argval, CodeType) else step.argrepr or step.arg
            yield f"    {step.opname} {argument}"
