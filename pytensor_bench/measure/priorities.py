"""Which of the series that differ are timed first, when there may not be time for all."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence

from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import COMPILER, EDITED, FAILURE, SKIP, UNKNOWN

# By aspect, the items that differ.
_Differences = Mapping[str, Sequence[str]]
_OWN_CODE = ("graph", "generated code")


def witnesses(
    differing: Mapping[Series, _Differences], sizes: Mapping[str, int], broad: Collection[str] = ()
) -> list[list[Series]]:
    """For each thing that differs, the series of the simplest benchmark that has it.

    The less else a series does, the more a change shows in it. `sizes` says how much each does.
    `broad` names the tests that time a whole compile or the like.
    """

    def price(series: Series) -> tuple[bool, int, bool]:
        return cost(series, series.name in broad)

    holders = defaultdict(list)
    for series, own in differing.items():
        for thing in dict.fromkeys(_things(series, own, series.name in broad)):
            holders[thing].append(series)
    found: dict[tuple[Series, ...], None] = {}
    for group in sorted(holders.values(), key=lambda group: min(map(price, group)), reverse=True):
        simplest = min(group, key=lambda series: (price(series), sizes[series.name]))
        # A whole compile is too slow to repeat for what another one has in it already.
        is_slow = simplest.caches != "usual" or simplest.name in broad
        if is_slow and any(own[0] in group for own in found):
            continue
        alike = [series for series in group if series.benchmark == simplest.benchmark]
        # A change in overhead shows at the smallest size, and one in a loop at the largest.
        ends = [simplest] if is_slow else [alike[0], simplest, alike[-1]]
        found[tuple(dict.fromkeys(ends))] = None
    return sorted(map(list, found), key=lambda group: price(group[0]))


def varied(waiting: Sequence[Series], taken: Iterable[Series]) -> list[Series]:
    """One of each benchmark before a second of any, counting those that are taken already."""
    counts, turns = Counter(series.benchmark for series in taken), {}
    for series in waiting:
        counts[series.benchmark] += 1
        turns[series] = counts[series.benchmark]
    return sorted(waiting, key=turns.__getitem__)


def cost(series: Series, is_broad: bool = False) -> tuple[bool, int, bool]:
    """Sorts the quickest to pair first."""
    rank = ("usual", "warm", "cold").index(series.caches) + (series.role == "lifecycle" or is_broad)
    return series.needs_large_package, rank, series.role not in ("backend", "lifecycle")


def remoteness(differences: _Differences) -> int:
    """Sorts a new graph first, then new generated code: those change few series, and by much."""
    return next((n for n, aspect in enumerate(_OWN_CODE) if aspect in differences), len(_OWN_CODE))


def _things(series: Series, differences: _Differences, is_broad: bool) -> Iterator[Hashable]:
    """An item is another thing in a call than in compiling, and in time than in memory."""
    measure = series.role == "lifecycle", series.unit
    for aspect, items in differences.items():
        if aspect == UNKNOWN or {EDITED, FAILURE, SKIP}.intersection(items):
            yield series
        elif aspect == COMPILER:
            yield from ((measure, item) for item in items)
        elif series.role != "lifecycle" and not is_broad:
            yield from ((measure, series.library, aspect, item) for item in items)
        elif series.caches == "cold" and aspect != "runtime":
            # Only with empty caches does the backend's own compiler see the new code.
            yield "cold", series.library
        elif COMPILER not in differences:
            yield measure, series.library, is_broad
