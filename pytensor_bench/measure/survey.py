"""Where each series' code changes along a line of commits, and which changes are timed first."""

import itertools
from collections.abc import Sequence

from pytensor_bench.measure import priorities
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.model.line import Line
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import COMPILER, UNKNOWN, Signature, differences
from pytensor_bench.signatures.signer import holds_pytensor
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError, UnbuildableError
from pytensor_bench.system.units import count

# Timing every change of more series than this would take days over a hundred commits.
_LARGE_SELECTION = 100
# In a large selection, all the calls that a commit changes are timed if they are no more.
_FEW_CALLS = 25

_Differences = dict[str, list[str]]


def is_large(chosen: Sequence[Series]) -> bool:
    return sum(not series.skip for series in chosen) > _LARGE_SELECTION


def is_slow(series: Series) -> bool:
    """In a large selection its signatures are passed over, and any edit counts as a change."""
    return holds_pytensor(series) and (series.needs_large_package or series.caches != "usual")


def of(measurer: Measurer, commits: Sequence[str], chosen: Sequence[Series]) -> dict[Series, Line]:
    """Commits that don't install are left out. It is empty if none does."""
    large = is_large(chosen)
    passed_over = {series for series in chosen if large and is_slow(series)}
    signed = [series for series in chosen if series not in passed_over]
    lines = {series: Line([], {0}) for series in chosen}
    progress = console.Progress(len(commits))
    source: str | None = None
    before: dict[str, Signature] = {}
    for commit in commits:
        try:
            target = measurer.target(commit)
        except (UnavailableError, UnbuildableError):
            progress.step(f"{measurer.history.label(commit)} does not install")
            continue
        last, source = source, measurer.source(target)
        is_first, is_edited = last is None, source != last
        after = measurer.signatures(target, signed)
        differing = {} if is_first else _differing(signed, before, after, is_edited)
        for series, line in lines.items():
            if is_first or series in differing or (is_edited and series in passed_over):
                line.stretches.append([])
            line.stretches[-1].append(commit)
        for series in _witnesses(differing, after) if large else differing:
            newest = len(lines[series].stretches) - 1
            lines[series].timed.update((newest - 1, newest))
        before = after
        progress.step(f"{target.label} changes {count(len(differing), 'series')}")
    for line in lines.values():
        line.timed.add(len(line.stretches) - 1)
    return lines if source else {}


def _differing(
    chosen: Sequence[Series],
    before: dict[str, Signature],
    after: dict[str, Signature],
    is_edited: bool,
) -> dict[Series, _Differences]:
    unknown = Signature(failure="it can't be found")
    found = {
        series: differences(before.get(series.name, unknown), after.get(series.name, unknown))
        for series in chosen
    }
    return {s: own for s, own in found.items() if own and (is_edited or UNKNOWN not in own)}


def _witnesses(differing: dict[Series, _Differences], after: dict[str, Signature]) -> set[Series]:
    # A count under valgrind takes ten times as long as the same series' time.
    quick = {series: own for series, own in differing.items() if not series.is_counted}
    sizes = {series.name: len(after.get(series.name, Signature()).read) for series in quick}
    broad = {series.name for series, own in quick.items() if COMPILER in own}
    calls = [series for series in quick if series.name not in broad]
    found = itertools.chain.from_iterable(priorities.witnesses(quick, sizes, broad))
    return {*found, *(calls if len(calls) <= _FEW_CALLS else ())}
