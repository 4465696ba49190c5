"""A user's workload file as a Workload. Discovery only reads the file, and never runs it."""

import ast
import contextlib
import functools
import hashlib
import json
import runpy
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ._table import DIRECT
from .backends import BACKENDS
from .errors import WorkloadFileError, describe
from .graphs import Graph, as_list
from .libraries import pytensor
from .unsupported import Skip
from .workload import Values, Workload

_SETTINGS: dict[str, type | tuple[type, ...]] = {
    "revision": (int, str),
    "skips": dict,
    "keeps": (set, list, dict),
    "excluding": list,
    "tolerance": float,
}


class FileWorkload(Workload):
    path: Path
    # What is wrong with the file, if that shows without running it.
    flaw: str | None = None

    def values(self, rng: np.random.Generator) -> Values:
        graph, values = self._built
        return {f"{i} ({graph.inputs[i]})": value for i, value in enumerate(values)}

    def symbolic(self, values: dict[str, np.ndarray]) -> Graph:
        return self._built[0]

    def expected(self, *inputs: Any) -> Any:
        return self._reference(*inputs)

    @functools.cached_property
    def contents(self) -> dict[str, Any]:
        if self.flaw:
            raise WorkloadFileError(self.flaw)
        # Many bug reports draw from the global generator.
        np.random.seed(0)
        with _blaming(self.path):
            return runpy.run_path(str(self.path), run_name="workload")

    @functools.cached_property
    def _built(self) -> tuple[Graph, list[np.ndarray]]:
        built = [self._build_once() for _ in range(2)]
        if not all(
            map(functools.partial(np.array_equal, equal_nan=True), built[0][1], built[1][1])
        ):
            raise self._in_build("gives other values each time; seed its generator")
        return built[0]

    def _build_once(self) -> tuple[Graph, list[np.ndarray]]:
        build = self.contents["build"]
        np.random.seed(0)
        with _blaming(self.path):
            built = build()
        if not (isinstance(built, tuple | list) and len(built) == 3):
            raise self._in_build("must return three things: inputs, outputs and the inputs' values")
        inputs, outputs, values = as_list(built[0]), built[1], as_list(built[2])
        tensor = pytensor.tensor.TensorVariable
        if not (inputs and all(isinstance(each, tensor) for each in inputs + as_list(outputs))):
            raise self._in_build("must return symbolic tensors as its inputs and outputs")
        if len(inputs) != len(values):
            raise self._in_build(f"returns {len(inputs)} inputs but {len(values)} values")
        try:
            arrays = [each.type.filter(value) for each, value in zip(inputs, values, strict=True)]
        except (TypeError, ValueError) as error:
            raise self._in_build(
                f"returns a value that its input refuses: {describe(error)}"
            ) from None
        return Graph(inputs, outputs), arrays

    @functools.cached_property
    def _reference(self) -> Callable[..., Any]:
        """Without a direct_numpy: each Op's own NumPy code, on the graph as it was written."""
        if "direct_numpy" in self.contents:
            return _blaming(self.path)(self.contents["direct_numpy"])
        graph, mode = self._built[0], pytensor.compile.mode.Mode(linker="py", optimizer=None)
        return pytensor.function(graph.inputs, graph.outputs, mode=mode, on_unused_input="ignore")

    def _in_build(self, complaint: str) -> WorkloadFileError:
        code = getattr(self.contents["build"], "__code__", None)
        line = code.co_firstlineno if code else 1
        return WorkloadFileError(f"{self.path}, line {line}: build() {complaint}")


def workloads(paths_as_json: str, module: str) -> dict[str, type]:
    classes = [
        _workload(name, Path(path), module) for name, path in json.loads(paths_as_json).items()
    ]
    # asv skips a name that starts with an underscore, so the key is not the class's name.
    return {f"File{position}": kind for position, kind in enumerate(classes)}


def _workload(name: str, path: Path, module: str) -> type:
    attributes: dict[str, Any] = {"path": path, "__module__": module, "__doc__": "A user's graph."}
    try:
        attributes |= _declared(path)
    except WorkloadFileError as error:
        attributes |= {"flaw": str(error), "revision": "unreadable"}
    # The graph comes whole from the file, but a class without this method counts as abstract.
    attributes["graph"] = None
    return type(name, (FileWorkload,), attributes)


def _declared(path: Path) -> dict[str, Any]:
    try:
        tree = ast.parse(path.read_bytes(), str(path))
    except (SyntaxError, ValueError) as error:
        line, problem = getattr(error, "lineno", 1) or 1, getattr(error, "msg", error)
        raise WorkloadFileError(f"{path}, line {line}: SyntaxError: {problem}") from None
    defined = _top_level(tree)
    if "build" not in defined:
        raise WorkloadFileError(
            f"{path}, line 1: there is no build(). Define it to return inputs, outputs and values"
        )
    declared = {name: _setting(path, name, defined[name]) for name in _SETTINGS if name in defined}
    skips = declared.get("skips", {})
    if not all(name in BACKENDS and isinstance(why, str) and why for name, why in skips.items()):
        raise WorkloadFileError(
            f"{path}, line {defined['skips'].lineno}: "
            f"skips must map any of {', '.join(BACKENDS)} to a reason"
        )
    declared["skips"] = [Skip(name, why) for name, why in skips.items()]
    declared.setdefault("revision", _digest(tree))
    return declared | {name: _direct(name) for name in DIRECT if name in defined}


def _top_level(tree: ast.Module) -> dict[str, ast.stmt]:
    defined: dict[str, ast.stmt] = {}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef):
            defined[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            defined |= dict.fromkeys(map(ast.unparse, statement.targets), statement)
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            defined[ast.unparse(statement.target)] = statement
    return defined


def _setting(path: Path, name: str, statement: ast.stmt) -> Any:
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        value = ast.literal_eval(statement.value)  # type: ignore[attr-defined]
        if isinstance(value, _SETTINGS[name]):
            return value
    raise WorkloadFileError(
        f"{path}, line {statement.lineno}: {name} is a setting, and must be a plain literal "
        "of the kind that workloads/README.md shows"
    )


def _digest(tree: ast.Module) -> str:
    """Comments, docstrings, layout and skips can change without starting a new history."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:] or [ast.Pass()]
    tree.body = [each for each in tree.body if each is not _top_level(tree).get("skips")]
    return hashlib.sha256(_portable_dump(tree).encode()).hexdigest()[:12]


def _portable_dump(node: Any) -> str:
    """Like ast.dump, but the same on every Python: later ones add fields that are mostly empty."""
    return repr(_outline(node))


def _outline(node: Any) -> Any:
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if isinstance(node, ast.AST):
        fields = [(name, value) for name, value in ast.iter_fields(node) if value != []]
        return type(node).__name__, [(name, _outline(value)) for name, value in fields]
    return node


def _direct(name: str) -> Callable[[FileWorkload], Any]:
    return lambda workload: workload.contents[name]


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in frames[::-1] if frame.filename == str(path)), 1)
        raise WorkloadFileError(f"{path}, line {line}: {describe(error)}") from error
