"""Making asv's own graphs, list and Regressions page say what the pairs say.

Where a series has a steady time, it takes the raw one's place. Only a confirmed change is a step.
"""

import bisect
import functools
import itertools
import json
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asv import util
from asv.plugins.regressions import Regressions, _GraphDataFilter
from asv.publishing import OutputPublisher

from pytensor_bench.analysis import changes, steady
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import OF_SPEED, Verdict
from pytensor_bench.site.asv_notices import COUNTS, Tally
from pytensor_bench.store import records

# Steady values that pairs link, by revision, oldest first.
_Chain = dict[int, float]
# The revision before it, or None for the parent; its own revision; the values before and after.
_Jump = tuple[int | None, int, float, float]


@dataclass
class Paired:
    """What one publish hands the publishers below, as `conf.paired`."""

    timeline: Timeline
    # The steps that asv has seen in the raw values: series, and their first commits.
    suspects: set[tuple[str, str]] = field(default_factory=set)
    tallies: dict[str, Tally] = field(default_factory=dict)
    # By a graph's path and a series: the parts of its chains that are on that graph.
    drawn: dict[tuple[str, str], list[_Chain]] = field(default_factory=dict)
    # What making the graphs steady took, which is our time and not asv's.
    seconds: float = 0.0

    @functools.cached_property
    def trends(self) -> dict[str, Trend]:
        """Only once asv has looked for steps in the raw values."""
        return changes.trends(self.timeline, self.suspects)

    def trend(self, series: str) -> Trend:
        return self.trends.get(series, Trend())

    def confirmed(self, series: str) -> list[Finding]:
        return [each for each in self.trend(series).steps if each.verdict in OF_SPEED]


class SteadyGraphs(OutputPublisher):
    """Runs after the raw steps have been kept, and before asv's pages are made."""

    name, button_label, description, order = "steady", None, None, -1

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        started, paired = time.monotonic(), conf.paired
        for graph, names in _lines(graphs, benchmarks):
            is_count = benchmarks[graph.benchmark_name]["unit"] in COUNTS
            tally = paired.tallies.setdefault(graph.benchmark_name, Tally(names[0], is_count))
            steady_before = tally.steady
            for index, series in enumerate(names[: graph.n_series]):
                raw = _raw_values(graph, index)
                chains = _chains(paired.trend(series), graph.params["machine"], raw, revisions)
                paired.drawn[graph.path, series] = chains
                for chain in chains:
                    _draw(chain, graph, index)
                tally.steady += sum(map(len, chains))
                tally.raw += len(raw) - sum(map(len, chains))
                if not is_count:
                    starts = sorted({revisions[c.after] for c in paired.confirmed(series)})
                    # Without pairs, asv's newest level stands, and none before it.
                    newest = graph._steps[index][-1:]
                    graph._steps[index] = _steps(chains, starts) if chains else newest
            if tally.steady > steady_before:
                graph.save(conf.html_dir)
        paired.seconds = time.monotonic() - started


class ConfirmedRegressions(OutputPublisher):
    """Writes asv's Regressions page again. Its own rule sees one machine's line at a time."""

    name, button_label, description, order = "confirmed", None, None, 4

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        stock = json.loads(Path(conf.html_dir, "regressions.json").read_bytes())["regressions"]
        by_line = {(entry[0], entry[1]): entry for entry in stock}
        settings, all_params = _GraphDataFilter(conf, repo, revisions), graphs.get_params()
        entries = []
        for graph, names in _lines(graphs, benchmarks):
            benchmark, path = benchmarks[graph.benchmark_name], f"{graph.path}.json"
            telling = {key: each for key, each in graph.params.items() if len(all_params[key]) > 1}
            for index, series in enumerate(names[: graph.n_series]):
                jumps = list(_jumps(conf, settings, graph, series, revisions))
                chains = conf.paired.drawn[graph.path, series]
                if benchmark["unit"] in COUNTS and (own := by_line.get((series, path))):
                    jumps += _unpaired(own[6], chains)
                    last = own[4]
                elif jumps:
                    last = list(_chain_with(jumps[-1][1], chains).values())[-1]
                if jumps:
                    jumps.sort(key=lambda jump: jump[1])
                    place = index if benchmark["params"] else None
                    best = min(jump[2] for jump in jumps)
                    entries.append([series, path, telling, place, last, best, jumps])
        Regressions._save(conf, {"regressions": entries})
        commit_at = {revision: commit for commit, revision in revisions.items()}
        Regressions._save_feed(conf, benchmarks, entries, revisions, commit_at)


def _lines(graphs: Any, benchmarks: Any) -> Iterator[tuple[Any, list[str]]]:
    for _, graph in graphs:
        if "summary" not in graph.params and graph.benchmark_name in benchmarks:
            params = benchmarks[graph.benchmark_name]["params"]
            yield graph, records.series_of(graph.benchmark_name, params)


def _raw_values(graph: Any, index: int) -> dict[int, float]:
    rows = ((revision, row) for revision, each in graph.data_points.items() for row in each)
    return {revision: row[index] for revision, row in rows if not util.is_na(row[index])}


def _chains(
    trend: Trend, machine: str, raw: dict[int, float], revisions: dict[str, int]
) -> list[_Chain]:
    """Pairs give only ratios, so a chain that other machines share is set at this one's times."""
    by_root: dict[Point, _Chain] = defaultdict(dict)
    shared = set()
    for point, value in steady.times(trend.levels).items():
        root = trend.levels[point].root
        if point.record.machine != machine:
            shared.add(root)
        if revisions.get(point.commit) in raw:
            by_root[root][revisions[point.commit]] = value
    chains = []
    for root, chain in by_root.items():
        scale = 1.0
        if root in shared and all(chain.values()):
            scale = statistics.median(raw[revision] / value for revision, value in chain.items())
        chains.append({revision: scale * chain[revision] for revision in sorted(chain)})
    return sorted(chains, key=max)


def _draw(chain: _Chain, graph: Any, index: int) -> None:
    for revision, value in chain.items():
        for row in graph.data_points[revision]:
            row[index] = value


def _chain_with(revision: int, chains: list[_Chain]) -> _Chain:
    return next((chain for chain in chains if revision in chain), {})


def _steps(chains: list[_Chain], starts: list[int]) -> list[tuple[float, ...]]:
    """As asv has them: the first revision, the one after the last, median, least and deviation.

    Two chains can't be compared, so they are of the one with the newest change, or the newest.
    """
    changed = filter(None, (_chain_with(start, chains) for start in reversed(starts)))
    chain = next(changed, chains[-1])
    steps: list[tuple[float, ...]] = []
    for _, group in itertools.groupby(chain, lambda at: bisect.bisect_right(starts, at)):
        stretch = list(group)
        values = [chain[revision] for revision in stretch]
        middle = statistics.median(values)
        deviation = statistics.fmean(abs(value - middle) for value in values)
        steps.append((stretch[0], stretch[-1] + 1, middle, min(values), deviation))
    return steps


def _unpaired(jumps: list[_Jump], chains: list[_Chain]) -> list[_Jump]:
    """Those of asv's own whose two sides no pairs link."""
    return [jump for jump in jumps if min(_chain_with(jump[1], chains), default=jump[1]) == jump[1]]


def _jumps(
    conf: Any, settings: Any, graph: Any, series: str, revisions: dict[str, int]
) -> Iterator[_Jump]:
    """The slowdowns that still stand, each on the graph of the machine that measured its head."""
    for change in conf.paired.confirmed(series):
        base, head = change.before, change.after
        is_here = conf.paired.timeline.ends(change)[1].record.machine == graph.params["machine"]
        if change.verdict != Verdict.SLOWER or change.undone_at or not is_here:
            continue
        start = settings._get_start_revision(graph, None, series)
        has_threshold = any(re.match(pattern, series) for pattern in conf.regressions_thresholds)
        least = 1 + has_threshold * settings._get_threshold(graph, None, series)
        is_wanted = start is not None and revisions[head] >= start and change.ratio >= least
        chain = _chain_with(revisions[head], conf.paired.drawn[graph.path, series])
        if is_wanted and chain:
            after = chain[revisions[head]]
            is_one_commit = conf.paired.timeline.ancestry.parents[head] == base
            yield (
                None if is_one_commit else revisions[base],
                revisions[head],
                after / change.ratio,
                after,
            )
