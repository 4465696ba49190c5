"""Python source without what can change while the work stays the same."""

import ast
import builtins
import copy
from collections.abc import Collection
from typing import Any

# The field that holds the name, in each kind of node that has one which can be changed.
_NAME_FIELDS = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name", ast.ClassDef: "name"}


def without_remarks(tree: ast.Module) -> ast.Module:
    """A copy without docstrings and `skips`. Parsing has dropped the comments and the layout."""
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree):
        is_scope = isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef)
        if is_scope and ast.get_docstring(node):  # type: ignore[arg-type]
            node.body = node.body[1:] or [ast.Pass()]  # type: ignore[attr-defined]
    tree.body = [each for each in tree.body if "skips" not in map(ast.unparse, _targets(each))]
    return tree


def with_numbered_names(tree: ast.Module, kept: Collection[str]) -> ast.Module:
    """A copy whose own names are numbers, apart from any that other code could look up."""
    tree = copy.deepcopy(tree)
    nodes = list(ast.walk(tree))
    named = [(node, field) for node in nodes if (field := _NAME_FIELDS.get(type(node)))]
    bound = {getattr(n, f) for n, f in named if not isinstance(getattr(n, "ctx", None), ast.Load)}
    bound -= {*kept, *dir(builtins), *(name for node in nodes for name in _looked_up(node))}
    numbers: dict[str, str] = {}
    for node, field in named:
        if (name := getattr(node, field)) in bound:
            setattr(node, field, numbers.setdefault(name, str(len(numbers))))
    return tree


def portable_dump(node: Any) -> str:
    """Like ast.dump, but the same on every Python: later ones add fields that are mostly empty."""
    return repr(_outline(node))


def _outline(node: Any) -> Any:
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if isinstance(node, ast.AST):
        fields = [(name, value) for name, value in ast.iter_fields(node) if value != []]
        return type(node).__name__, [(name, _outline(value)) for name, value in fields]
    return node


def _targets(statement: ast.stmt) -> list[ast.expr]:
    is_annotated = isinstance(statement, ast.AnnAssign)
    return [vars(statement)["target"]] if is_annotated else getattr(statement, "targets", [])


def _looked_up(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ClassDef):
        functions = [each.name for each in node.body if isinstance(each, ast.FunctionDef)]
        return functions + [ast.unparse(name) for each in node.body for name in _targets(each)]
    if isinstance(node, ast.alias):
        return [(node.asname or node.name).partition(".")[0]]
    if isinstance(node, ast.Global | ast.Nonlocal):
        return node.names
    return [node.arg or ""] if isinstance(node, ast.keyword) else []
