"""Small edits to a work tree of PyTensor."""

import ast
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripts.upstream import Upstream


@dataclass(frozen=True)
class Change:
    # From the package's folder.
    file: str
    apply: Callable[[str], str]

    def make(self, tree: Path) -> None:
        path = tree / "pytensor" / self.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.apply(path.read_text("utf-8") if path.exists() else ""), "utf-8")


@dataclass(frozen=True)
class Edit:
    name: str
    # The series that it slows. For a harmless edit, none.
    series: str
    change: Change
    # Made on both sides, so that the edit itself can be one value.
    setting: tuple[Change, ...] = ()

    def commits(self, upstream: Upstream, start: str) -> tuple[str, str]:
        """Before it and after it."""
        upstream.git("checkout", "--quiet", "--detach", start)
        for change in self.setting:
            change.make(upstream.path)
        base = upstream.commit("Prepare") if self.setting else start
        self.change.make(upstream.path)
        return base, upstream.commit(self.name)


def append(file: str, code: str) -> Change:
    return Change(file, lambda text: f"{text}\n{textwrap.dedent(code)}\n")


def swap(file: str, old: str, new: str, after: str = "") -> Change:
    """The first `old` that follows `after`."""

    def apply(text: str) -> str:
        at = text.index(old, text.index(after))
        return text[:at] + new + text[at + len(old) :]

    return Change(file, apply)


def begin(file: str, function: str, line: str) -> Change:
    """Put a line at the start of a function, such as `Class.method` or `outer.inner`."""

    def apply(text: str) -> str:
        node: ast.AST = ast.parse(text)
        for name in function.split("."):
            kinds = ast.FunctionDef, ast.ClassDef
            node = next(n for n in ast.walk(node) if isinstance(n, kinds) and n.name == name)
        first = vars(node)["body"][0]
        at = min(each.lineno for each in [first, *getattr(first, "decorator_list", [])]) - 1
        lines = text.split("\n")
        return "\n".join([*lines[:at], " " * first.col_offset + line, *lines[at:]])

    return Change(file, apply)
