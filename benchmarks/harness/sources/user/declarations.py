"""What a workload file says of itself, read without running it."""

import ast
import contextlib
import hashlib
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...api.errors import WorkloadFileError
from ...api.unsupported import Skip
from ...backends.backend import BACKENDS
from ...backends.table import DIRECT
from ...reading.syntax import portable_dump, without_remarks

_SETTINGS: dict[str, type | tuple[type, ...]] = {
    "revision": (int, str),
    "skips": dict,
    "keeps": (set, list, dict),
    "excluding": list,
    "tolerance": float,
}
# Arguments of pytensor.function that a file can define at its top level.
ARGUMENTS = ("updates", "givens")
FUNCTIONS = ("build", "build_model", *DIRECT)
KNOWN_NAMES = (*_SETTINGS, *ARGUMENTS, *FUNCTIONS)
_METADATA = re.compile(r"^# /// script\s*$(.*?)^# ///\s*$", re.MULTILINE | re.DOTALL)
_CONFIGURING = re.compile(r"\bPYTENSOR_FLAGS\b|\bconfig\.(mode|optimizer\w*) = ")


@dataclass(frozen=True)
class Declarations:
    # The attributes that its class gets.
    settings: dict[str, Any]
    # Of the functions that it defines.
    lines: dict[str, int]
    # The layers that the host must install.
    packages: tuple[str, ...]
    has_own_revision: bool
    # Whether it, or a module beside it, sets PyTensor's flags or chooses the rewrites.
    has_configuration: bool


def of(path: Path) -> Declarations:
    tree = parsed(path)
    defined = _top_level(tree)
    lines = {name: defined[name].lineno for name in FUNCTIONS if name in defined}
    if not lines.keys() & {"build", "build_model"}:
        raise WorkloadFileError(
            f"{path}, line 1: there is no build(). Define it to return inputs, outputs and values, "
            "or define build_model() to return a PyMC model"
        )
    settings = {name: _setting(path, name, defined[name]) for name in _SETTINGS if name in defined}
    skips = settings.get("skips", {})
    if not all(name in BACKENDS and isinstance(why, str) and why for name, why in skips.items()):
        raise WorkloadFileError(
            f"{path}, line {defined['skips'].lineno}: "
            f"skips must map any of {', '.join(BACKENDS)} to a reason"
        )
    settings["skips"] = [Skip(name, why) for name, why in skips.items()]
    own: dict[Path, ast.Module] = {}
    named, imported = _requirements(path), set(_imports(path, own))
    needs_pymc = "build" not in lines or any(n.startswith("pymc") for n in (*imported, *named))
    packages = ("pymc",) * needs_pymc + tuple(f"with {text}" for text in named)
    digest = hashlib.sha256(portable_dump(without_remarks(tree)).encode()).hexdigest()[:12]
    # Results from when these were ignored are of other work.
    suffix = "".join(f"+{name}" for name in ARGUMENTS if name in defined)
    settings["revision"] = f"{settings.get('revision', digest)}{suffix}"
    return Declarations(
        settings, lines, packages, "revision" in defined, any(map(_configures, own.values()))
    )


def parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), str(path))
    except (SyntaxError, ValueError) as error:
        line, problem = getattr(error, "lineno", 1) or 1, getattr(error, "msg", error)
        raise WorkloadFileError(f"{path}, line {line}: SyntaxError: {problem}") from None


def _configures(tree: ast.Module) -> bool:
    return bool(_CONFIGURING.search(ast.unparse(without_remarks(tree))))


def _top_level(tree: ast.Module) -> dict[str, ast.stmt]:
    defined: dict[str, ast.stmt] = {}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef):
            defined[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            names = (name for target in statement.targets for name in _assigned(target))
            defined |= dict.fromkeys(names, statement)
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            defined[ast.unparse(statement.target)] = statement
        elif isinstance(statement, ast.ImportFrom):
            imported = {each.asname or each.name for each in statement.names}
            defined |= dict.fromkeys(imported.intersection(FUNCTIONS), statement)
    return defined


def _assigned(target: ast.expr) -> list[str]:
    """Of several names, only as in `results, updates = scan(...)`."""
    several = [name for name in map(ast.unparse, getattr(target, "elts", ())) if name in ARGUMENTS]
    return [ast.unparse(target), *several]


def _setting(path: Path, name: str, statement: ast.stmt) -> Any:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        value = ast.literal_eval(statement.value)  # type: ignore[attr-defined]
        if isinstance(value, _SETTINGS[name]):
            return value
    raise WorkloadFileError(
        f"{path}, line {statement.lineno}: {name} is a setting, and must be a plain literal "
        "of the kind that workloads/README.md shows"
    )


def _requirements(path: Path) -> list[str]:
    """From inline script metadata, PEP 723."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not (block := _METADATA.search(text)):
        return []
    with contextlib.suppress(tomllib.TOMLDecodeError):
        named = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])).get("dependencies", [])
        if isinstance(named, list) and all(re.match(r"[a-zA-Z\d][^&]*$", str(n)) for n in named):
            return sorted(map(str, named))
    line = text.count("\n", 0, block.start()) + 1
    raise WorkloadFileError(
        f"{path}, line {line}: the script's metadata must be TOML, with a list such as "
        'dependencies = ["pandas>=2"]'
    )


def _imports(path: Path, seen: dict[Path, ast.Module], folder: Path | None = None) -> Iterator[str]:
    """The packages that it names, and those that its neighbours name."""
    seen[path] = parsed(path)
    folder = folder or path.parent
    for node in ast.walk(seen[path]):
        modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        modules += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
        for name in filter(None, (module.partition(".")[0] for module in modules)):
            package = folder / name
            own = package.rglob("*.py") if (package / "__init__.py").exists() else ()
            neighbours = [each for each in (folder / f"{name}.py", *own) if each.is_file()]
            yield from [] if neighbours else [name]
            for neighbour in (each for each in neighbours if each not in seen):
                # If it is really imported, that will say what is wrong with it.
                with contextlib.suppress(WorkloadFileError):
                    yield from _imports(neighbour, seen, folder)
