"""For a series that compiles: the phases and the rewrites that account for its change."""

from collections.abc import Iterator, Mapping

from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.system.units import quantity

# Each side's figures are from one process, so less than this could be noise.
_SMALLEST_SHARE, _SMALLEST_CHANGE = 0.15, 0.2
Costs = dict[str, tuple[float, float]]


def of_phases(evidence: Evidence) -> Costs:
    return _paired(evidence.base.phases, evidence.head.phases)


def of_rewrites(evidence: Evidence) -> Costs:
    return _paired(evidence.base.rewrite_costs, evidence.head.rewrite_costs)


def sentences(evidence: Evidence) -> Iterator[tuple[str, float]]:
    """Each with its weight. A rewrite's name says more than any function that it calls."""
    phases = of_phases(evidence)
    whole = sum(after - before for before, after in phases.values())
    if not whole or evidence.row.verdict != ("slower" if whole > 0 else "faster"):
        return
    for wording, costs, weight in (
        ("The rewrite {} goes from", of_rewrites(evidence), 1.5),
        ("Of the phases, {} goes from", phases if len(phases) > 1 else {}, 1.3),
    ):
        for name, (before, after) in costs.items():
            share = (after - before) / whole
            has_moved = abs(after - before) > _SMALLEST_CHANGE * min(before, after)
            if has_moved and share >= _SMALLEST_SHARE:
                figures = (quantity(each, evidence.series.unit) for each in (before, after))
                yield f"{wording.format(name)} {' to '.join(figures)}.", weight + min(share, 1) / 10


def _paired(base: Mapping[str, float], head: Mapping[str, float]) -> Costs:
    names = dict.fromkeys([*base, *head]) if base and head else ()
    return {name: (base.get(name, 0.0), head.get(name, 0.0)) for name in names}
