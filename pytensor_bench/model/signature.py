"""A digest of all that decides what a series does on one revision, and how two of them differ."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# In the order of a report. The compiler is PyTensor itself, for series that time it.
ASPECTS = ("workload", "dependencies", "graph", "generated code", "runtime", "compiler")
COMPILER, UNKNOWN = "compiler", "unknown"
# The item that holds a whole graph. The others of a graph are digests, one for each kind of Op.
WHOLE_GRAPH = "all nodes"
FAILURE, SKIP = "its failure", "its skip"
EDITED = "the test is new or edited"
# By aspect, a digest or a text for each named item, such as one function.
Parts = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Signature:
    parts: Parts = field(default_factory=dict)
    # Of all the parts. None if they could not be found.
    digest: str | None = None
    failure: str | None = None
    # The definitions in PyTensor's source that it rests on. No edit to another can change it.
    read: frozenset[str] = frozenset()

    @property
    def known_failure(self) -> str | None:
        """The error that the series is known to raise. That is then all that it does."""
        return self.parts.get("runtime", {}).get(FAILURE)

    @property
    def known_skip(self) -> str | None:
        """Likewise, the reason with which it skips itself once it has started."""
        return self.parts.get("runtime", {}).get(SKIP)

    @property
    def runs(self) -> bool:
        return not (self.known_failure or self.known_skip)


def differences(base: Signature, head: Signature) -> dict[str, list[str]]:
    """The items that differ, by aspect. It is empty only for identical signatures."""
    sides = {"base": base.failure, "head": head.failure}
    if not (base.digest and head.digest):
        return {UNKNOWN: [f"on the {side}: {why}" for side, why in sides.items() if why]}
    if base.digest == head.digest:
        return {}
    if bool(base.known_failure) != bool(head.known_failure):
        # The side that fails has no other parts to compare.
        return {"runtime": [FAILURE]}
    if bool(base.known_skip) != bool(head.known_skip):
        return {"runtime": [SKIP]}
    found = {a: sorted(changed(base.parts.get(a, {}), head.parts.get(a, {}))) for a in ASPECTS}
    return {aspect: names for aspect, names in found.items() if names}


def changed(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {name for name, _ in before.items() ^ after.items()}
