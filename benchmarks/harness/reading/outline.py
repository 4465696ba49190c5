"""PyTensor's source, cut into definitions, without comments, docstrings or layout.

A definition is a function or a method, such as `pytensor/scan/op.py::Scan.perform`. The rest of a
file, with the first line and the decorators of each function, goes by the file's name alone.
"""

import ast
import functools
import hashlib
import json
import os
import re
from pathlib import Path
from types import CodeType

# An install writes its own.
_LEFT_OUT = re.compile(r"__pycache__|\.(so|pyd)$|^pytensor/_version\.py$")
_C_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n\\]*$|/\*(?s:.*?)\*/""", re.M
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Outline:
    def __init__(self, site: Path, store: Path) -> None:
        """`store` keeps each file's definitions by its content, since few files ever change."""
        self.site, self._prefix = site, f"{site}/"
        self.texts: dict[str, str] = {}
        self._by_file: dict[str, list[str]] = {}
        store.mkdir(parents=True, exist_ok=True)
        for path in sorted((site / "pytensor").rglob("*")):
            file = str(path.relative_to(site))
            if path.is_file() and not _LEFT_OUT.search(file):
                own = {file + name: text for name, text in _stored(path, store).items()}
                self.texts |= own
                self._by_file[file] = list(own)

    def file_of(self, code: CodeType) -> str | None:
        file = code.co_filename.removeprefix(self._prefix)
        return file if file in self._by_file and file != code.co_filename else None

    def names_of(self, code: CodeType) -> list[str]:
        """The definition that holds it, or else all of its file."""
        if not (file := self.file_of(code)):
            return []
        name = f"{file}::{code.co_qualname.partition('.<locals>')[0]}"
        return [name] if name in self.texts else self._by_file[file]

    def files(self) -> list[str]:
        return list(self._by_file)

    def of(self, file: str) -> list[str]:
        return self._by_file.get(file, [])

    def under(self, prefixes: tuple[str, ...]) -> set[str]:
        files = (file for file in self._by_file if file.startswith(prefixes)) if prefixes else ()
        return {name for file in files for name in self._by_file[file]}


def digest(content: str | bytes) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def without_c_comments(source: str) -> str:
    lines = _C_COMMENT.sub(lambda found: found[1] or " ", source).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def without_docstrings(tree: ast.AST) -> ast.AST:
    for node in ast.walk(tree):
        if isinstance(getattr(node, "body", None), list):
            kept = [each for each in vars(node)["body"] if not _is_text(each)]
            vars(node)["body"] = kept or [ast.Pass()]
    return tree


def definitions(source: bytes) -> dict[str, str]:
    """Functions that share a name, as dispatches and lambdas can, are joined."""
    tree, found = without_docstrings(ast.parse(source)), {"": ""}

    def visit(node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, _FUNCTIONS):
                name = f"::{prefix}{child.name}"
                found[name] = f"{found.get(name, '')}{ast.unparse(child)}\n"
                child.body = [ast.Pass()]
                visit(child, prefix)
            elif isinstance(child, ast.Lambda):
                name = f"::{prefix}<lambda>"
                found[name] = f"{found.get(name, '')}{ast.unparse(child)}\n"
            else:
                is_class = isinstance(child, ast.ClassDef)
                visit(child, f"{prefix}{vars(child)['name']}." if is_class else prefix)

    visit(tree, "")
    return found | {"": ast.unparse(tree)}


def _is_text(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _stored(path: Path, store: Path) -> dict[str, str]:
    content = path.read_bytes()
    if path.suffix != ".py":
        text = content.decode(errors="backslashreplace")
        return {"": without_c_comments(text) if path.suffix in (".c", ".h", ".cpp") else text}
    entry = store / f"{digest(content)}.json"
    try:
        return json.loads(entry.read_bytes())
    except (OSError, ValueError):
        pass
    try:
        found = definitions(content)
    except (SyntaxError, ValueError):
        found = {"": content.decode(errors="backslashreplace")}
    draft = entry.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(found), encoding="utf-8")
    draft.replace(entry)
    return found
