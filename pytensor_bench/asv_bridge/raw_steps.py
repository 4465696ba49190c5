"""The steps that asv's detector sees in raw values. They are suspicions until they are paired."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from asv import step_detect
from asv.publishing import OutputPublisher

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.store import records

_SMALLEST = math.log(1.05)


def suspects(timeline: Timeline) -> set[tuple[str, str]]:
    found = set()
    for name, points in timeline.points.items():
        by_machine = defaultdict(list)
        for point in points.values():
            if (point.reading.value or 0) > 0:
                by_machine[point.record.machine].append(point)
        for own in by_machine.values():
            steps = step_detect.detect_steps([math.log(each.reading.value or 1) for each in own])
            for before, after in itertools.pairwise(steps):
                if abs(after[2] - before[2]) >= _SMALLEST:
                    found.add((name, own[after[0]].commit))
    return found


class Suspects(OutputPublisher):
    """Publishing detects the steps anyway. This keeps them, while the graphs are still raw."""

    name, button_label, description, order = "suspects", None, None, -2

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        commit_at = {revision: commit for commit, revision in revisions.items()}
        places = sorted(commit_at)
        for _, graph in graphs:
            if "summary" in graph.params or graph.benchmark_name not in benchmarks:
                continue
            names = records.series_of(
                graph.benchmark_name, benchmarks[graph.benchmark_name]["params"]
            )
            each_series = [graph.get_steps()] if graph.scalar_series else graph.get_steps()
            for name, steps in zip(names, each_series, strict=False):
                starts = (places[bisect.bisect_left(places, start)] for start in _starts(steps))
                conf.paired.suspects.update((name, commit_at[start]) for start in starts)


def _starts(steps: Sequence[Any]) -> Iterator[int]:
    for before, after in itertools.pairwise(steps):
        if min(before[2], after[2]) > 0 and abs(math.log(after[2] / before[2])) >= _SMALLEST:
            yield after[0]
