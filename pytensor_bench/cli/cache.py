from pytensor_bench.reports.document import Table, as_text
from pytensor_bench.system import cache, housekeeping
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.units import quantity


def manage_cache(to_clear: list[str] | None, shrinks: bool = False) -> int:
    """An empty list clears everything. Results are never in the cache."""
    limits = {kind: (holds, str(most)) for kind, (holds, most) in housekeeping.FOLDERS.items()}
    limits |= {
        k: (holds, quantity(most, "bytes")) for k, (holds, most) in housekeeping.FILES.items()
    }
    if unknown := [kind for kind in to_clear or () if kind not in limits]:
        raise BenchError(f"The cache has no part {unknown[0]}. Choose from {', '.join(limits)}.")
    if to_clear is not None:
        housekeeping.clear(to_clear or list(limits))
    if shrinks:
        housekeeping.shrink()
    rows = [
        [k, holds, quantity(housekeeping.size_of(k), "bytes"), most]
        for k, (holds, most) in limits.items()
    ]
    table = Table(["part", "holds", "size", "limit"], rows, (2, 3))
    print(as_text([f"The cache is in {cache.root()}.", table]))
    return 0
