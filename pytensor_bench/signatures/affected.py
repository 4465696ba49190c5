"""Which series run different code on two revisions, and which edits no series would notice."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pytensor_bench.measure import backends, catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Outcome, Series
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
    # Of each identical series that skips or fails on both sides.
    not_running: dict[str, Outcome] = field(default_factory=dict)
    # Those that are timed even if they are identical.
    panel: Collection[str] = ()
    # The series that time compiling, and are judged only when they are selected.
    left_out: list[str] = field(default_factory=list)

    def is_timed(self, name: str) -> bool:
        return bool(self.differences[name]) or name in self.panel


def between(
    signer: Signer,
    base: Target,
    head: Target,
    chosen: Sequence[Series],
    edited_tests: Collection[str] = (),
    panel: Collection[str] | None = None,
) -> Affected:
    """With a `panel`, those series stand for all that time compiling."""
    with ThreadPoolExecutor() as threads:
        # Each takes a process of its own, which is most of the time when no code has changed.
        listing = threads.submit(catalogue.all_series, base)
        edited = changed(outline_of(base), outline_of(head))
        listing.result()
    reached = _backends_reached(head, edited) if edited else set()

    def is_stood_for(series: Series) -> bool:
        return panel is not None and series.name not in (*panel, *edited_tests)

    left_out = {each.name for each in chosen if each.is_stage and is_stood_for(each)}
    doubtful = [
        series
        for series in chosen
        if series.name not in left_out
        if (edited and not _is_spared(series, reached))
        or _surroundings(base, series) != _surroundings(head, series)
    ]
    before, after = signer.of(base, doubtful), signer.of(head, doubtful)
    # A test shows only in its signature that what it times is a compile.
    tests = (each for each in doubtful if each.role == "test" and is_stood_for(each))
    left_out |= {s.name for s in tests if all(COMPILER in x[s.name].parts for x in (before, after))}
    judged = [series for series in chosen if series.name not in left_out]
    found = {
        s.name: differences(before[s.name], after[s.name]) if s.name in after else {}
        for s in judged
    }
    for name in edited_tests:
        # Both sides run the same test, so signatures don't show that it has been edited.
        found[name] |= {"workload": [EDITED]}
    signatures = [*before.values(), *after.values()]
    executed = {name for name in edited if any(name in each.read for each in signatures)}
    timed = {name for own in found.values() for names in own.values() for name in names}
    hidden = {name for name in executed - timed if _is_hidden(name, found, after)}
    same = (catalogue.as_on(head, series) for series in judged if not found[series.name])
    return Affected(
        found,
        _named(edited - executed, edited),
        _named(hidden, edited),
        {s.name: how for s in same if (how := _not_running(s, after.get(s.name, Signature())))},
        panel if panel and any(map(found.get, panel)) else (),
        sorted(left_out),
    )


def _not_running(series: Series, signature: Signature) -> Outcome | None:
    if skip := series.skip or signature.known_skip:
        return Outcome("skipped", skip)
    return Outcome("broken", signature.known_failure) if signature.known_failure else None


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


def _is_hidden(
    name: str, found: dict[str, dict[str, list[str]]], head: dict[str, Signature]
) -> bool:
    """Whether some series runs it and is identical all the same."""
    return any(name in each.read and not found.get(series) for series, each in head.items())


def _named(names: set[str], edited: set[str]) -> list[str]:
    """A file changes with the first line of each function in it, so those speak for it."""
    with_functions = {name.partition("::")[0] for name in edited if "::" in name}
    return sorted(names - with_functions)


def _surroundings(target: Target, series: Series) -> object:
    return target.sources, surroundings(target, catalogue.as_on(target, series))
