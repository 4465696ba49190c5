"""Pairing commits that may have no values yet. The first pair's samples become their raw values."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytensor_bench.analysis.lines import Link
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.plans import confirm
from pytensor_bench.plans.carry import Measure
from pytensor_bench.plans.job import Job
from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.system import console
from pytensor_bench.system.units import first_of

# A batch is stored when it ends, so this bounds what an interruption loses.
_CALLS_IN_A_BATCH, _CALLS_FOR_A_COMPILE = 100, 20


@dataclass(frozen=True)
class Sampled:
    samples: Sequence[float]
    # What it took to get them.
    seconds: float


# Stores samples as the raw values of a commit, with the versions that their processes imported.
Keep = Callable[[str, Mapping[Series, Sampled], Mapping[str, str]], None]


@dataclass(frozen=True)
class FirstPairs:
    job: Job
    measure: Measure
    keep: Keep
    # Is told whether the sides' eras differ.
    new_pairs: Callable[[Series, bool], Pairs]

    def __call__(self, links: Sequence[Link]) -> None:
        """Afterwards both ends of each link have a result, and a pair if both run."""
        places = self.job.ancestry.places
        batches = list(_batches(sorted(links, key=lambda x: (places[x.head], places[x.base]))))
        progress = console.Progress(len(batches))
        for batch in batches:
            self._pair(batch)
            progress.step(f"Paired {first_of([link.series.name for link in batch])}")

    def _pair(self, links: list[Link]) -> None:
        sides, comparisons = functools.cache(self.job.measurer.sides), {}
        for link in links:
            base, head = sides(link.base, link.head)
            pairs = self.new_pairs(link.series, base.era != head.era)
            comparisons[link] = Comparison(link.series, base, head, pairs, _has_none)
        versions = self.job.measurer.settle(
            list(comparisons.values()), Budget(), lambda: None, is_quiet=True
        )
        self._store_values(comparisons, versions)
        points, found = self.job.timeline().points, {}
        for link, comparison in comparisons.items():
            own = points[link.series.name]
            if comparison.runs_on_both and own[link.base].is_ok and own[link.head].is_ok:
                found[own[link.base], own[link.head]] = comparison.pairs
        confirm.store_pairs(self.job, found)

    def _store_values(
        self, comparisons: dict[Link, Comparison], versions: Mapping[Target, Mapping[str, str]]
    ) -> None:
        points, own = self.job.timeline().points, functools.cache(self.job.measurer.target)
        lacking: dict[str, dict[Series, Sampled | None]] = defaultdict(dict)
        for (series, *commits), comparison in comparisons.items():
            samples = comparison.samples[0] if comparison.samples else ([], [])
            for commit, side, taken in zip(commits, comparison.sides, samples, strict=True):
                if commit not in points.get(series.name, ()) and not lacking[commit].get(series):
                    # A raw value is of the commit's own dependencies, which a pair may not use.
                    is_raw = taken and side == own(commit)
                    lacking[commit][series] = Sampled(taken, comparison.seconds) if is_raw else None
        for commit, by_series in lacking.items():
            if sampled := {series: taken for series, taken in by_series.items() if taken}:
                self.keep(commit, sampled, versions.get(own(commit), {}))
            # A failure is stored only if it repeats in a process of its own.
            if rest := [series for series in by_series if series not in sampled]:
                self.measure(commit, rest, math.inf)


def _has_none(pairs: Pairs) -> bool:
    return not pairs.log_ratios


def _batches(links: list[Link]) -> Iterator[list[Link]]:
    batch: list[Link] = []
    for link in links:
        commits = {commit for each in (*batch, link) for commit in (each.base, each.head)}
        weight = sum(1 if x.series.caches == "usual" else _CALLS_FOR_A_COMPILE for x in batch)
        if len(commits) > confirm.REVISIONS_AT_ONCE or weight >= _CALLS_IN_A_BATCH:
            yield batch
            batch = []
        batch.append(link)
    if batch:
        yield batch
