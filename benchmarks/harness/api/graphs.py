"""A symbolic graph, and questions about a compiled one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class WithUpdates:
    """What `Workload.graph` returns when the function also updates shared variables."""

    outputs: Any
    updates: dict[Any, Any]


@dataclass(frozen=True)
class Graph:
    inputs: list[Any]
    outputs: Any
    updates: dict[Any, Any] = field(default_factory=dict)
    # Rewrites that it needs beside the mode's own.
    including: Sequence[str] = ()
    # Whether a backend that has no code for one of its Ops skips it.
    may_lack_ops: bool = False


def as_list(outputs: Any) -> list[Any]:
    return list(outputs) if isinstance(outputs, list | tuple) else [outputs]


def all_nodes(fgraph: Any) -> list[Any]:
    """The nodes of a graph and of the loops inside it. A fused Elemwise counts as one."""
    nodes = []
    for node in fgraph.toposort():
        nodes.append(node)
        inner = getattr(getattr(node.op, "core_op", node.op), "fgraph", None)
        if inner is not None:
            nodes += all_nodes(inner)
    return nodes


def count_ops(fgraph: Any) -> Counter[str]:
    """An Op counts under the name of each of its classes, and of the Op that it vectorises."""
    counts: Counter[str] = Counter()
    for node in all_nodes(fgraph):
        ops = [node.op, getattr(node.op, "core_op", None), getattr(node.op, "scalar_op", None)]
        counts.update({kind.__name__ for op in ops if op for kind in type(op).__mro__})
    return counts


def constant_outputs(fgraph: Any) -> list[int]:
    """The positions of the outputs that no input leads to."""
    reached = set(fgraph.inputs)
    for node in fgraph.toposort():
        if reached.intersection(node.inputs):
            reached.update(node.outputs)
    return [position for position, output in enumerate(fgraph.outputs) if output not in reached]
