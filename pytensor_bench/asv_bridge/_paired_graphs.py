"""Making asv's own graphs, list and Regressions page say what the pairs say.

Where a series has a steady time, it takes the raw one's place. Only a confirmed change is a step.
"""

import bisect
import functools
import json
import re
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asv.plugins.regressions import Regressions, _GraphDataFilter
from asv.publishing import OutputPublisher

from pytensor_bench.asv_bridge import detecting
from pytensor_bench.site import charts
from pytensor_bench.site._asv_notices import COUNTS, Tally
from pytensor_bench.tracking import changes, records
from pytensor_bench.tracking.changes import Change, Course
from pytensor_bench.tracking.timeline import Timeline


@dataclass
class Paired:
    """What one publish hands the publishers below, as `conf.paired`."""

    timeline: Timeline
    tallies: dict[str, Tally] = field(default_factory=dict)
    # The series whose steps are asv's own.
    left_to_asv: set[str] = field(default_factory=set)
    # What making the graphs steady took, which is our time and not asv's.
    seconds: float = 0.0
    _steady: dict[str, dict[str, float]] = field(default_factory=dict)

    @functools.cached_property
    def courses(self) -> dict[str, Course]:
        """Only once asv has looked for steps in the raw values."""
        return changes.courses(self.timeline, detecting.published)

    def steady(self, series: str) -> dict[str, float]:
        if series not in self._steady:
            values = charts._steady(self.courses.get(series, Course()))
            self._steady[series] = {point.commit: value for point, value in values.items()}
        return self._steady[series]

    def confirmed(self, series: str) -> list[Change]:
        found = self.courses.get(series, Course()).changes
        return [change for change in found if change.kind in ("slower", "faster")]


class SteadyGraphs(OutputPublisher):
    """Runs after the raw steps have been kept, and before asv's pages are made."""

    name, button_label, description, order = "steady", None, None, -1

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        started = time.monotonic()
        commit_at = {revision: commit for commit, revision in revisions.items()}
        for graph, names in _lines(graphs, benchmarks):
            is_count = benchmarks[graph.benchmark_name]["unit"] in COUNTS
            tally = conf.paired.tallies.setdefault(graph.benchmark_name, Tally(names[0], is_count))
            steady_before = tally.steady
            for index, series in enumerate(names[: graph.n_series]):
                values = _made_steady(graph, index, conf.paired.steady(series), commit_at, tally)
                if is_count and not conf.paired.steady(series):
                    conf.paired.left_to_asv.add(series)
                else:
                    starts = {revisions[c.head.commit] for c in conf.paired.confirmed(series)}
                    graph._steps[index] = _steps(values, sorted(starts))
            if tally.steady > steady_before:
                graph.save(conf.html_dir)
        conf.paired.seconds = time.monotonic() - started


class ConfirmedRegressions(OutputPublisher):
    """Writes asv's Regressions page again. Its own rule sees one machine's line at a time."""

    name, button_label, description, order = "confirmed", None, None, 4

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        stock = json.loads(Path(conf.html_dir, "regressions.json").read_bytes())["regressions"]
        entries = [entry for entry in stock if entry[0] in conf.paired.left_to_asv]
        settings, all_params = _GraphDataFilter(conf, repo, revisions), graphs.get_params()
        for graph, names in _lines(graphs, benchmarks):
            benchmark = benchmarks[graph.benchmark_name]
            telling = {key: each for key, each in graph.params.items() if len(all_params[key]) > 1}
            for index, series in enumerate(names):
                jumps = list(_jumps(conf, settings, graph, series, revisions))
                if jumps:
                    last = list(conf.paired.steady(series).values())[-1]
                    place = index if benchmark["params"] else None
                    best = min(jump[2] for jump in jumps)
                    entries.append(
                        [series, f"{graph.path}.json", telling, place, last, best, jumps]
                    )
        Regressions._save(conf, {"regressions": entries})
        commit_at = {revision: commit for commit, revision in revisions.items()}
        Regressions._save_feed(conf, benchmarks, entries, revisions, commit_at)


def _lines(graphs: Any, benchmarks: Any) -> Iterator[tuple[Any, list[str]]]:
    for _, graph in graphs:
        if "summary" not in graph.params and graph.benchmark_name in benchmarks:
            params = benchmarks[graph.benchmark_name]["params"]
            yield graph, records.series_of(graph.benchmark_name, params)


def _made_steady(
    graph: Any, index: int, steady: dict[str, float], commit_at: dict[int, str], tally: Tally
) -> list[tuple[int, float, bool]]:
    """Put the steady values in. Return each revision, its value, and whether that is steady."""
    values = []
    for revision, rows in sorted(graph.data_points.items()):
        for row in rows:
            # A failure is None, and a skip NaN.
            if row[index] is not None and row[index] == row[index]:
                is_steady = commit_at[revision] in steady
                row[index] = steady.get(commit_at[revision], row[index])
                tally.steady += is_steady
                tally.raw += not is_steady
                values.append((revision, row[index], is_steady))
    return values


def _steps(values: list[tuple[int, float, bool]], starts: list[int]) -> list[tuple[float, ...]]:
    """As asv has them: the first revision, the one after the last, median, least and deviation."""
    stretches: dict[int, list[tuple[int, float, bool]]] = {}
    for each in values:
        stretches.setdefault(bisect.bisect_right(starts, each[0]), []).append(each)
    steps: list[tuple[float, ...]] = []
    for stretch in stretches.values():
        kept = [value for _, value, is_steady in stretch if is_steady] or [v for _, v, _ in stretch]
        middle = statistics.median(kept)
        deviation = statistics.fmean(abs(value - middle) for value in kept)
        steps.append((stretch[0][0], stretch[-1][0] + 1, middle, min(kept), deviation))
    return steps


def _jumps(
    conf: Any, settings: Any, graph: Any, series: str, revisions: dict[str, int]
) -> Iterator[tuple[int | None, int, float, float]]:
    """The slowdowns that still stand, each on the graph of the machine that measured its head."""
    for change in conf.paired.confirmed(series):
        base, head = change.base.commit, change.head.commit
        is_here = change.head.record.machine == graph.params["machine"]
        if change.kind != "slower" or change.undone_at or not is_here:
            continue
        start = settings._get_start_revision(graph, None, series)
        has_threshold = any(re.match(pattern, series) for pattern in conf.regressions_thresholds)
        least = 1 + has_threshold * settings._get_threshold(graph, None, series)
        is_wanted = start is not None and revisions[head] >= start and change.ratio >= least
        if is_wanted and revisions[head] in graph.data_points:
            after = conf.paired.steady(series)[head]
            is_one_commit = conf.paired.timeline.history.facts(head).parent == base
            yield (
                None if is_one_commit else revisions[base],
                revisions[head],
                after / change.ratio,
                after,
            )
