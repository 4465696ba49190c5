"""A final graph as text: its nodes in the order in which they run, with all their settings."""

from collections import defaultdict
from typing import Any

from ..reading.outline import digest
from ..reading.values import Describer, attributes_of, is_a, is_noise, is_plain

WHOLE = "all nodes"


class GraphDescriber(Describer):
    """It lists an inner graph where an Op holds one."""

    def __init__(self) -> None:
        super().__init__()
        self.inner: list[str] = []
        self._known: dict[int, tuple[Any, str]] = {}

    def instance(self, value: Any) -> str:
        if id(value) in self._known:
            return self._known[id(value)][1]
        if is_a(value, "FunctionGraph", "AbstractFunctionGraph"):
            listing = "\n".join(self.lines(value, value.toposort()))
            text = f"graph {digest(listing)}"
            self.inner.append(f"{text}:\n{listing}")
        elif is_a(value, "Type") and hasattr(value, "dtype") and hasattr(value, "shape"):
            text = f"{value.dtype}{value.shape} {digest(super().instance(value))[:6]}"
        else:
            text = super().instance(value)
        self._known[id(value)] = value, text
        return text

    def lines(self, fgraph: Any, order: list[Any]) -> list[str]:
        names = {each: f"in{position}" for position, each in enumerate(fgraph.inputs)}
        found = [f"{name}: {self(each)}{self._tags(each)}" for each, name in names.items()]
        for position, node in enumerate(order):
            given = ", ".join(names.get(each) or self(each) for each in node.inputs)
            names |= {each: f"v{position}.{index}" for index, each in enumerate(node.outputs)}
            made = ", ".join(f"{names[v]}: {self(v)}{self._tags(v)}" for v in node.outputs)
            found.append(f"{made} = {self(node.op)}{self._tags(node)} of {given}")
        results = ", ".join(names.get(each) or self(each) for each in fgraph.outputs)
        return [*found, f"return {results} updating {self(getattr(fgraph, 'update_mapping', {}))}"]

    def _tags(self, holder: Any) -> str:
        tags = attributes_of(getattr(holder, "tag", None))
        kept = {name: each for name, each in tags.items() if not is_noise(name) and is_plain(each)}
        return f" {self(kept)}" if kept else ""


def items_of(functions: list[Any]) -> dict[str, str]:
    """All nodes, and each kind of Op apart, so that a report can name the kinds that differ."""
    describe, lines, by_op = GraphDescriber(), [], defaultdict(list)
    for function in functions:
        fgraph = function.maker.fgraph
        order = function.maker.linker.schedule(fgraph)
        lines += describe.lines(fgraph, order)
        for node in order:
            text = describe([node.op, node.inputs, node.outputs])
            by_op[type(node.op).__name__].append(digest(text))
    kinds = {name: " ".join(sorted(texts)) for name, texts in by_op.items()}
    return kinds | {WHOLE: "\n".join([*lines, *dict.fromkeys(describe.inner)])}
