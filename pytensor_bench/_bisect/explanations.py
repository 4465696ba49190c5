"""Adding to each cause what differs across it."""

from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench._bisect.bisector import Bisection, Bisector
from pytensor_bench._explain.differences import differences
from pytensor_bench._explain.evidence import Evidence, gather
from pytensor_bench._stats.rows import Row, badness
from pytensor_bench._system import console


def explain_causes(
    bisector: Bisector, traced: Sequence[Bisection], explained: dict[tuple[str, str], Evidence]
) -> None:
    """Add each pair of commits that `explained` lacks. Its worst series' cause gets the leads."""
    found = [
        (each, position, cause) for each in traced for position, cause in enumerate(each.causes)
    ]
    for each, position, cause in sorted(found, key=lambda f: badness(f[2].verdict, f[2].ratio)):
        sides = bisector.sides_of(cause)
        if sides and (cause.before, cause.after) not in explained:
            console.note(f"Explaining {each.series.name} on {sides[1].label}")
            row = Row(cause.verdict, cause.ratio, cause.interval, cause.reason)
            evidence = gather(each.series, *sides, row)
            explained[cause.before, cause.after] = evidence
            each.causes[position] = replace(cause, leads=differences(evidence))
