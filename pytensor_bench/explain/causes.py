"""Adding to each cause what differs across it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pytensor_bench.explain.differences import differences
from pytensor_bench.explain.evidence import Evidence, gather
from pytensor_bench.measure.processes import Processes
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Judgement
from pytensor_bench.plans.bisect import Bisection, Bisector
from pytensor_bench.system import cache, console


def explain_causes(
    processes: Processes,
    bisector: Bisector,
    traced: Sequence[Bisection],
    explained: dict[tuple[str, str], Evidence],
) -> None:
    """Add each pair of commits that `explained` lacks. Its worst series gets the differences."""
    found = [
        (each, position, cause) for each in traced for position, cause in enumerate(each.causes)
    ]
    for each, position, cause in sorted(found, key=lambda f: f[2].badness):
        sides = processes.placed(bisector.question_of(each.series, cause))
        if sides and (cause.before, cause.after) not in explained:
            console.note(f"Explaining {each.series.name} on {sides[1].label}")
            row = Judgement(cause.verdict, cause.ratio, cause.interval, cause.reason)
            evidence = gather(each.series, *sides, row)
            explained[cause.before, cause.after] = evidence
            each.causes[position] = replace(cause, leads=differences(evidence))


class Explainer:
    """Explains each pair of commits once, and hands its evidence over to be kept as a page."""

    def __init__(self, processes: Processes, keep_page: Callable[[str, Evidence], None]) -> None:
        self._processes, self._keep_page = processes, keep_page
        self._explained: dict[tuple[str, str], Evidence] = {}

    def __call__(self, bisector: Bisector, found: Bisection) -> list[Finding]:
        earlier = set(self._explained)
        explain_causes(self._processes, bisector, [found], self._explained)
        causes = []
        for cause in found.causes:
            ends = cause.before, cause.after
            if ends in self._explained and ends not in earlier:
                page = f"{cause.after[:12]}-{cache.digest(cause.before, cause.series)[:8]}.html"
                self._keep_page(page, self._explained[ends])
                cause = replace(cause, page=page)
            causes.append(cause)
        return causes
