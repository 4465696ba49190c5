"""Every implementation of each workload on one revision, timed in turns."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence

from pytensor_bench import console
from pytensor_bench.measuring.crew import Crew, imported_by
from pytensor_bench.measuring.interleaving import Entrant, race
from pytensor_bench.measuring.series import Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.verdicts.standings import Timing


def measure(target: Target, chosen: Sequence[Series]) -> tuple[list[list[Timing]], dict[str, str]]:
    """Return the timings by workload, and the versions that were imported."""
    by_workload = defaultdict(list)
    for series in chosen:
        by_workload[series.workload].append(series)
    progress = console.Progress(len(by_workload))
    timings = []
    with contextlib.ExitStack() as stack:
        # A process for each library, so that none runs with another's threads and hooks.
        crews = {series.library: Crew(target) for series in chosen}
        for crew in crews.values():
            stack.enter_context(crew)
        for workload, members in by_workload.items():
            whole = [Entrant(crews[series.library], series) for series in members]
            bare = {
                series: Entrant(crews[series.library], series, unwrapped=True)
                for series in members
                if series.can_unwrap
            }
            race([*whole, *bare.values()])
            timings.append([_timing(entrant, bare.get(entrant.series)) for entrant in whole])
            progress.step(workload)
    return timings, imported_by(crews.values())


def _timing(whole: Entrant, bare: Entrant | None) -> Timing:
    return Timing(whole.series, whole.outcome, whole.samples, bare.samples if bare else [])
