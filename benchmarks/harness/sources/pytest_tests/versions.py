"""A test's version: a digest of its own source, and of all that it names in the tests' files.

An edit to a helper, a constant or a fixture changes it. A new test in the same file does not.
"""

import ast
import copy
import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...backends.table import ENTRIES, revision_of
from ...reading.outline import digest, without_docstrings
from ...reading.syntax import portable_dump
from .files import OwnFiles

# Stands for the statements that bind no name, and so may bear on any.
_ALWAYS = ""
_Definitions = dict[str, list[ast.stmt]]


class Versions:
    def __init__(self) -> None:
        self._read: dict[Path, _Definitions] = {}

    def of(self, item: Any, files: OwnFiles) -> str:
        fixtures = (
            each.func for own in item._fixtureinfo.name2fixturedefs.values() for each in own
        )
        waiting = [(item.path, item.nodeid.split("::")[1].partition("[")[0])]
        for function in map(inspect.unwrap, (item.function, *fixtures)):
            if (file := inspect.getfile(function)) in files:
                waiting.append((Path(file), function.__qualname__.partition(".")[0]))
        seen, texts = set(), set()
        while waiting:
            if (place := waiting.pop()) in seen:
                continue
            seen.add(place)
            path, name = place
            waiting += [(path, _ALWAYS), (path, "pytestmark")]
            definitions = self._definitions(path)
            if name == "*":
                waiting += [(path, each) for each in definitions]
            if statements := definitions.get(name):
                texts.add(portable_dump(statements))
                waiting += [each for s in statements for each in _named_in(s, path, files)]
        text = "\n".join(sorted(texts))
        # A test does not say which backend it times, but its source has to name it.
        named = (name for name in ENTRIES if name in f"{item.path.name} {text}".lower())
        return digest(text)[:12] + "".join(map(revision_of, named))

    def _definitions(self, path: Path) -> _Definitions:
        if path not in self._read:
            tree: Any = without_docstrings(ast.parse(path.read_bytes()))
            found = self._read[path] = defaultdict(list)
            for statement in tree.body:
                for name, part in _bindings(statement):
                    found[name].append(part)
        return self._read[path]


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    targets = [*getattr(statement, "targets", ()), *filter(None, [vars(statement).get("target")])]
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        # One at a time, since a new test often adds a name to an import.
        for alias in statement.names:
            name = (alias.asname or alias.name).partition(".")[0]
            alone = copy.copy(statement)
            alone.names = [alias]
            yield _ALWAYS if name == "*" else name, alone
    elif isinstance(statement, ast.Assign | ast.AnnAssign):
        for target in targets:
            yield target.id if isinstance(target, ast.Name) else _ALWAYS, statement
    else:
        yield _ALWAYS, statement


def _named_in(statement: ast.stmt, path: Path, files: OwnFiles) -> Iterator[tuple[Path, str]]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield path, node.id
        elif isinstance(node, ast.Constant) and str(node.value).isidentifier():
            # As in getfixturevalue("model").
            yield path, str(node.value)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                yield from ((each, "*") for each in _files_of(alias.name, files.roots, files))
        elif isinstance(node, ast.ImportFrom):
            roots = [path.parents[node.level - 1]] if node.level else files.roots
            for alias in node.names:
                module = node.module or ""
                yield from ((each, alias.name) for each in _files_of(module, roots, files))
                yield from ((e, "*") for e in _files_of(f"{module}.{alias.name}", roots, files))


def _files_of(module: str, roots: list[Path], files: OwnFiles) -> list[Path]:
    stems = (root.joinpath(*module.split(".")) for root in roots)
    paths = (each for stem in stems for each in (Path(f"{stem}.py"), stem / "__init__.py"))
    return [each for each in paths if each.is_file() and each in files]
