"""Prints a checkout's public names, one to a line. Run it in a release to record that release."""

import ast
import dataclasses
import importlib
import inspect
import sys
from pathlib import Path

FOLDERS = "pytensor_bench", "benchmarks/harness"


def parameters(thing):
    """In order, with = after each that has a default. None for what takes no arguments."""
    if not (
        inspect.isclass(thing) or (callable(thing) and inspect.isroutine(inspect.unwrap(thing)))
    ):
        return None
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:
        return None
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        stars.get(each.kind, "") + each.name + ("" if each.default is each.empty else "=")
        for each in found
    ]


def fields(kind):
    return (
        {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else ()
    )


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                yield from ((n.id, node) for n in ast.walk(target) if isinstance(n, ast.Name))


def _lines(owner, prefix, body):
    for name, node in _defined(body):
        if not name.startswith("_") and name not in fields(owner):
            found = parameters(getattr(owner, name))
            yield prefix + name + ("" if found is None else f"({', '.join(found)})")
            if isinstance(node, ast.ClassDef):
                yield from _lines(getattr(owner, name), f"{prefix}{name}.", node.body)


def main():
    sys.path.insert(0, "")
    for path in sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.py")):
        name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        if "._" not in name:
            print(name)
            body = ast.parse(path.read_bytes()).body
            for line in _lines(importlib.import_module(name), f"{name}:", body):
                print(line)


if __name__ == "__main__":
    main()
