"""As much of a workload's source as some of its methods need, as code that stands alone."""

import ast
import inspect
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any

from ..api.work import Work
from .workload import Workload

_PACKAGE = __name__.partition(".")[0]


class Excerpt:
    def __init__(
        self, kind: type[Work], methods: Collection[str], keys: Collection[str] = ()
    ) -> None:
        """Of a table's rows and inputs, it keeps those with these keys."""
        self.imports: set[str] = set()
        # Each comes after what it needs.
        self.definitions: list[str] = []
        self._seen: set[tuple[str, str]] = set()
        lineage = [each for each in kind.__mro__[::-1] if Workload in each.__mro__[1:]]
        classes = {
            each: _top_level(sys.modules[each.__module__])[each.__name__] for each in lineage
        }
        for member in (each for node in classes.values() for each in node.body):
            _cut_table(member, keys)
        wanted = _members_needed(list(classes.values()), set(methods))
        bases: list[ast.expr] = []
        for each, node in classes.items():
            node.body = [member for member in node.body if _names_given_by(member) & wanted]
            if node.body or each is kind:
                node.body, node.bases = node.body or [ast.Pass()], bases
                self._add(node, sys.modules[each.__module__])
                bases = [ast.Name(node.name)]

    def _add(self, node: ast.stmt, module: ModuleType) -> None:
        node = _Plain().visit(node)
        for part in list(ast.walk(node)):
            for field, child in ast.iter_fields(part):
                # compat.draw becomes draw.
                if isinstance(child, ast.Attribute) and (own := _own_module(child.value, module)):
                    self._need(child.attr, own)
                    setattr(part, field, ast.Name(child.attr))
        bases = {id(base) for base in getattr(node, "bases", ())}
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and id(part) not in bases and part.id in vars(module):
                self._need(part.id, module)
        self.definitions.append(ast.unparse(node))

    def _need(self, name: str, module: ModuleType) -> None:
        value = vars(module)[name]
        home = getattr(value, "__module__", "") if callable(value) else module.__name__
        if isinstance(value, ModuleType):
            alias = "" if name == value.__name__ else f" as {name}"
            self.imports.add(f"import {value.__name__}{alias}")
        elif home.partition(".")[0] != _PACKAGE:
            self.imports.add(f"from {home} import {name}")
        elif (home, name) not in self._seen:
            self._seen.add((home, name))
            definition = _top_level(sys.modules[home]).get(name)
            self._add(definition or ast.parse(f"{name} = {value!r}").body[0], sys.modules[home])


class _Plain(ast.NodeTransformer):
    """Without annotations, which would bring in the harness's types."""

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.annotation = ast.Name("object")
        return self.generic_visit(node)


def _cut_table(member: ast.stmt, keys: Collection[str]) -> None:
    table = getattr(member, "value", None)
    if isinstance(table, ast.Dict) and _names_given_by(member) & {"rows", "inputs"}:
        entries = zip(table.keys, table.values, strict=True)
        kept = {key: each for key, each in entries if getattr(key, "value", None) in keys}
        table.keys, table.values = list(kept), list(kept.values())
        # A row's graph comes first, and the rest is for the guards.
        for row in (each for each in table.values if isinstance(each, ast.Call)):
            row.args, row.keywords = row.args[:1], []


def _top_level(module: ModuleType) -> dict[str, Any]:
    statements = ast.parse(inspect.getsource(module)).body
    return {name: node for node in statements for name in _names_given_by(node)}


def _names_given_by(node: ast.stmt) -> set[str]:
    match node:
        case ast.FunctionDef(decorator_list=[ast.Name("abstractmethod")]):
            return set()
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign([target]) | ast.AnnAssign(target, _, ast.expr()):
            return _names_in(target)
    return set()


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _members_needed(classes: list[ast.ClassDef], wanted: set[str]) -> set[str]:
    members = [each for node in classes for each in node.body if _names_given_by(each) & wanted]
    used = {
        part.attr
        for member in members
        for part in ast.walk(member)
        if isinstance(part, ast.Attribute) and ast.unparse(part.value) in ("self", "super()")
    }
    used = used.union(*(_names_in(m) for m in members if not isinstance(m, ast.FunctionDef)))
    return wanted if used <= wanted else _members_needed(classes, wanted | used)


def _own_module(node: ast.expr, module: ModuleType) -> ModuleType | None:
    value = vars(module).get(node.id) if isinstance(node, ast.Name) else None
    is_own = isinstance(value, ModuleType) and value.__name__.partition(".")[0] == _PACKAGE
    return value if is_own else None
