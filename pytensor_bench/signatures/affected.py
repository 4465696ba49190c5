"""Which series run different code on two revisions, and which edits no series would notice."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from pytensor_bench.measure import backends, catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import COMPILER, EDITED, Signature, changed, differences
from pytensor_bench.signatures.signer import Signer, outline_of, surroundings

_IMPLEMENTATIONS = re.compile(r"pytensor/link/(\w+)/dispatch/")
_IMPORTED = re.compile(r"(?:link\.|from \.\.+)(\w+)")


@dataclass(frozen=True)
class Affected:
    # For each series, the items that differ under each aspect. It is empty for an identical one.
    differences: dict[str, dict[str, list[str]]]
    # Edited functions and files that no series runs.
    not_executed: list[str] = field(default_factory=list)
    # Those that series run only to make their functions, where no series times that.
    not_timed: list[str] = field(default_factory=list)
    # For each series that was looked at, how many of PyTensor's definitions it rests on.
    sizes: dict[str, int] = field(default_factory=dict)
    # The error of each series that raises the same one on both sides.
    failing: dict[str, str] = field(default_factory=dict)
    # Likewise, the reason of each that skips itself.
    skipping: dict[str, str] = field(default_factory=dict)
    # Those that nearly any edit changes: they time PyTensor's own work, or code that is unseen.
    broad: frozenset[str] = frozenset()
    # PyTensor's edited functions and files. An item also differs if only one side runs it.
    edits: frozenset[str] = frozenset()

    def with_edited(self, names: Iterable[str]) -> "Affected":
        """Both sides run the same test, so signatures don't show that it has been edited."""
        edited = {name: self.differences[name] | {"workload": [EDITED]} for name in names}
        sizes = dict.fromkeys(edited, 0) | self.sizes
        return replace(self, differences=self.differences | edited, sizes=sizes)


def between(signer: Signer, base: Target, head: Target, chosen: Sequence[Series]) -> Affected:
    with ThreadPoolExecutor() as threads:
        # Each takes a process of its own, which is most of the time when no code has changed.
        listing = threads.submit(catalogue.all_series, base)
        edited = changed(outline_of(base), outline_of(head))
        listing.result()
    reached = _backends_reached(head, edited) if edited else set()
    doubtful = [
        series
        for series in chosen
        if (edited and not _is_spared(series, reached))
        or _surroundings(base, series) != _surroundings(head, series)
    ]
    before, after = signer.of(base, doubtful), signer.of(head, doubtful)
    found = {name: differences(before[name], after[name]) for name in after}
    signatures = [*before.values(), *after.values()]
    executed = {name for name in edited if any(name in each.read for each in signatures)}
    timed = {name for own in found.values() for names in own.values() for name in names}
    return Affected(
        {series.name: found.get(series.name, {}) for series in chosen},
        _named(edited - executed, edited),
        _named({name for name in executed - timed if _is_hidden(name, found, after)}, edited),
        {name: len(each.read) for name, each in after.items()},
        {n: each.known_failure for n, each in after.items() if each.known_failure and not found[n]},
        {n: each.known_skip for n, each in after.items() if each.known_skip and not found[n]},
        frozenset(s.name for s in doubtful if s.role == "test" and _is_broad(after[s.name])),
        frozenset(_named(edited, edited)),
    )


def _backends_reached(head: Target, edited: set[str]) -> set[str]:
    """All of them, unless each edit lies among some backend's implementations of Ops."""
    found = [_IMPLEMENTATIONS.match(name) for name in edited]
    if not all(found):
        return set(backends.BACKENDS)
    folders = {each[1] for each in found if each}

    def is_reached(folder: str) -> bool:
        files = (head.install.site / "pytensor/link" / folder).rglob("*.py")
        sources = (file.read_text("utf-8", "replace") for file in files)
        imported = (name for source in sources for name in _IMPORTED.findall(source))
        return not folders.isdisjoint({folder, *imported})

    entries = backends.BACKENDS.items()
    return {name for name, entry in entries if is_reached(entry.get("mode", name).lower())}


def _is_spared(series: Series, reached: set[str]) -> bool:
    """Whether it can't differ, and a look at it would take a large install."""
    # PyMC also evaluates graphs on PyTensor's default backend, and a user's file on any.
    used = {series.library, *(("c", "numba") if series.needs("pymc") else ())}
    is_the_suites = not series.name.startswith("user.")
    return series.needs_large_package and is_the_suites and reached.isdisjoint(used)


def _is_broad(signature: Signature) -> bool:
    return COMPILER in signature.parts or not signature.digest


def _is_hidden(
    name: str, found: dict[str, dict[str, list[str]]], head: dict[str, Signature]
) -> bool:
    """Whether some series runs it and is identical all the same."""
    return any(name in each.read and not found[series] for series, each in head.items())


def _named(names: set[str], edited: set[str]) -> list[str]:
    """A file changes with the first line of each function in it, so those speak for it."""
    with_functions = {name.partition("::")[0] for name in edited if "::" in name}
    return sorted(names - with_functions)


def _surroundings(target: Target, series: Series) -> object:
    return target.sources, surroundings(target, catalogue.as_on(target, series))
