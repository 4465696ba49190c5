"""The texts behind two signatures, as a diff."""

import difflib

from pytensor_bench._model.signature import ASPECTS, WHOLE_GRAPH, Signature, changed
from pytensor_bench._system.units import count

_MOST_LINES = 200


def diff(base: Signature, head: Signature) -> str:
    """It is empty if either could not be found."""
    lines: list[str] = []
    for aspect in ASPECTS if base.digest and head.digest else ():
        before, after = base.parts.get(aspect, {}), head.parts.get(aspect, {})
        names = changed(before, after)
        for name in [WHOLE_GRAPH] if WHOLE_GRAPH in names else sorted(names):
            old, new = (side.get(name, "").splitlines() for side in (before, after))
            own = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
            rest = (
                [f"... {count(len(own) - _MOST_LINES, 'more line')}"] if own[_MOST_LINES:] else []
            )
            lines += [f"--- {aspect}: {name}", *own[:_MOST_LINES], *rest]
    return "\n".join(lines)
