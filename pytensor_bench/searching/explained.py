"""Adding to each cause what differs across it."""

from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench import console
from pytensor_bench.explaining import gathering
from pytensor_bench.explaining.gathering import Evidence
from pytensor_bench.explaining.leads import leads
from pytensor_bench.searching.bisecting import Bisector, Traced
from pytensor_bench.verdicts.rows import Row, badness


def explain_causes(
    bisector: Bisector, traced: Sequence[Traced], explained: dict[tuple[str, str], Evidence]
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
            evidence = gathering.gather(each.series, *sides, row)
            explained[cause.before, cause.after] = evidence
            each.causes[position] = replace(cause, leads=leads(evidence))
