"""The texts behind two signatures, as a diff."""

import difflib
import re

from pytensor_bench.model.signature import ASPECTS, WHOLE_GRAPH, Signature, changed
from pytensor_bench.system.units import count

_MOST_LINES = 200
# A node of a graph: its outputs, its Op with all its settings, and its inputs.
_NODE = re.compile(r"^(v\d.*?) = (?:\w+\.)*(\w+)(\(.*) of (.*)$", re.M)
_TYPE_DIGEST = re.compile(r"(?<=\)) [0-9a-f]{6}\b")


def diff(base: Signature, head: Signature) -> str:
    """It is empty if either could not be found."""
    lines: list[str] = []
    for aspect in ASPECTS if base.digest and head.digest else ():
        before, after = base.parts.get(aspect, {}), head.parts.get(aspect, {})
        names = changed(before, after)
        for name in [WHOLE_GRAPH] if WHOLE_GRAPH in names else sorted(names):
            texts = [side.get(name, "") for side in (before, after)]
            if name == WHOLE_GRAPH and _brief(texts[0]) != _brief(texts[1]):
                texts = list(map(_brief, texts))
            old, new = map(str.splitlines, texts)
            own = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
            rest = (
                [f"... {count(len(own) - _MOST_LINES, 'more line')}"] if own[_MOST_LINES:] else []
            )
            lines += [f"--- {aspect}: {name}", *own[:_MOST_LINES], *rest]
    return "\n".join(lines)


def _brief(graph: str) -> str:
    """With each Op's name and its scalar Op's, in place of settings that fill a screen."""

    def node(found: re.Match[str]) -> str:
        outputs, op, settings, inputs = found.groups()
        scalar = re.search(r"\bscalar_op=(?:\w+\.)*(\w+)", settings)
        return f"{outputs} = {op}" + (f"{{{scalar[1]}}}" if scalar else "") + f"({inputs})"

    inner = re.sub(r"^graph [0-9a-f]+:$", "inner graph:", _NODE.sub(node, graph), flags=re.M)
    return _TYPE_DIGEST.sub("", inner)
