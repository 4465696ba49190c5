"""What a backend made of a graph: the final graph, the rewrites that fired, the generated code."""

import contextlib
import importlib
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ..api.case import Case
from ..backends.backend import Backend

_IDENTITIES = re.compile(r"( at)? ?0x[0-9a-fA-F]+|_?[0-9a-f]{32,}|\bid=\d+")
_NUMBERED_NAME = re.compile(
    r"\b([a-z][a-z_]*?(?:variable|constant|type|temp|auto|funcified_fgraph))_?\d+\b"
)
_LONGEST_NAME = 100
_sources: list[list[str]] = []


def describe(case: Case, backend: Backend) -> dict[str, Any]:
    """Only in a new process: a backend may remember what it has generated."""
    graph = case.symbolic()
    return _of_function(
        lambda: case.functions.setdefault(backend, backend.compile(graph, case.workload))
    )


def _of_function(make: Callable[[], Any]) -> dict[str, Any]:
    """Empty if what is made is no function of PyTensor's."""
    with _counting_rewrites() as rewrites, _keeping_sources() as sources:
        function = make()
    if not hasattr(function, "maker"):
        return {}
    ops: Counter[str] = Counter()
    lines = _listing(function.maker.fgraph, ops)
    if type(function.maker.linker).__name__ == "VMLinker":
        lines.insert(0, f"run by {type(function.vm).__name__}")
        # Sorted, since the order in which the nodes run is no part of their code.
        sources += sorted(_c_sources(function.vm))
    return {"graph": lines, "ops": ops, "rewrites": +rewrites, "source": _tidied(sources)}


def name_of(op: Any) -> str:
    name = re.sub(r"<class '[\w.]*\.(\w+)'>", r"\1", " ".join(str(op).split()))
    return _IDENTITIES.sub("", name)[:_LONGEST_NAME]


def _listing(fgraph: Any, ops: Counter[str], where: str = "") -> list[str]:
    """Depth first from the outputs, so that the order does not depend on when a node was made."""
    lines, seen = [], set()
    waiting = [(output.owner, False) for output in reversed(fgraph.outputs) if output.owner]
    while waiting:
        node, has_inputs = waiting.pop()
        if has_inputs:
            lines += _node_lines(node, ops, where)
        elif node not in seen:
            seen.add(node)
            waiting.append((node, True))
            waiting += [(each.owner, False) for each in reversed(node.inputs) if each.owner]
    return [*lines, f"return {', '.join(map(_origin, fgraph.outputs))}"]


def _node_lines(node: Any, ops: Counter[str], where: str) -> list[str]:
    op = node.op
    ops[_short_name(op) + where] += 1
    results = ", ".join(_type(output) for output in node.outputs)
    in_place = " in place" if getattr(op, "destroy_map", None) else ""
    lines = [f"{name_of(op)}({', '.join(map(_origin, node.inputs))}) -> {results}{in_place}"]
    wrapped = getattr(op, "core_op", None) or getattr(op, "scalar_op", op)
    core = op if hasattr(op, "fgraph") else wrapped
    # On the C backend, a loop's body is a compiled function with a virtual machine of its own.
    body: Any = getattr(core, "_fn", None)
    inner = body.maker.fgraph if hasattr(body, "maker") else getattr(core, "fgraph", None)
    inside = f" inside {_short_name(op)}"
    if hasattr(body, "vm"):
        machine = f"run by {type(body.vm).__name__}"
        ops[f"a body {machine}{inside}"] += 1
        lines.append(f"    {machine}")
    if inner is not None:
        lines += [f"    {line}" for line in _listing(inner, ops, inside)]
    return lines


def _c_sources(machine: Any) -> Iterator[str]:
    """What each Op writes, which a warm cache would never ask it for."""
    for node, thunk in zip(machine.nodes, machine.thunks, strict=True):
        if inner := getattr(getattr(node.op, "_fn", None), "vm", None):
            yield from _c_sources(inner) if hasattr(inner, "thunks") else ()
        elif hasattr(thunk, "cthunk"):
            inputs = [f"input{position}" for position in range(len(node.inputs))]
            outputs = [f"output{position}" for position in range(len(node.outputs))]
            names = {"fail": "FAIL;", "params": "PARAMS", "id": 0, "failure_var": "FAILURE"}
            support = node.op.c_support_code()
            yield from [support] if isinstance(support, str) else support
            yield node.op.c_support_code_apply(node, "node")
            yield node.op.c_code(node, "node", inputs, outputs, names)


def _short_name(op: Any) -> str:
    return re.split(r"[{(\[]", name_of(op))[0] or type(op).__name__


def _origin(variable: Any) -> str:
    if variable.owner:
        return _short_name(variable.owner.op)
    if hasattr(variable, "data"):
        is_small = getattr(variable.data, "size", 1) == 1
        return name_of(variable.data) if is_small else f"constant {_type(variable)}"
    return _type(variable)


def _type(variable: Any) -> str:
    kind = variable.type
    if not hasattr(kind, "shape"):
        return name_of(kind)
    return f"{kind.dtype}[{','.join('?' if size is None else str(size) for size in kind.shape)}]"


@contextlib.contextmanager
def _counting_rewrites() -> Iterator[Counter[str]]:
    """Every rewrite ends in this method, and gives its name as the reason."""
    graph_class = importlib.import_module("pytensor.graph.fg").FunctionGraph
    validator = importlib.import_module("pytensor.graph.features").ReplaceValidate
    replace, replace_all = graph_class.replace, validator.replace_all_validate
    counts: Counter[str] = Counter()

    def counted(
        fgraph: Any, old: Any, new: Any, reason: Any = None, *rest: Any, **more: Any
    ) -> Any:
        if reason is not None and old is not new:
            counts[name_of(getattr(reason, "name", None) or reason)] += 1
        return replace(fgraph, old, new, reason, *rest, **more)

    def forgotten_if_undone(*arguments: Any, **options: Any) -> Any:
        before = counts.copy()
        try:
            return replace_all(*arguments, **options)
        except Exception:
            counts.clear()
            counts.update(before)
            raise

    graph_class.replace, validator.replace_all_validate = counted, forgotten_if_undone
    try:
        yield counts
    finally:
        graph_class.replace, validator.replace_all_validate = replace, replace_all


@contextlib.contextmanager
def _keeping_sources() -> Iterator[list[str]]:
    """The Python that PyTensor's linkers write and compile. An audit hook can't be removed."""
    _sources.append([])
    sys.addaudithook(_keep)
    try:
        yield _sources[-1]
    finally:
        _sources.clear()


def _keep(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "compile" and _sources and isinstance(arguments[0], str | bytes):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith("pytensor.link"):
            source = arguments[0]
            _sources[-1].append(source if isinstance(source, str) else source.decode())


def _tidied(sources: list[str]) -> list[str]:
    unique = dict.fromkeys(_NUMBERED_NAME.sub(r"\1", _IDENTITIES.sub("", s)) for s in sources)
    return [line.rstrip() for source in unique for line in source.splitlines() if line.strip()]
