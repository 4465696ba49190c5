"""The data of each workload's chart, as a script, which a page can load even from a file."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pytensor_bench._analysis.changes import Course
from pytensor_bench._analysis.timeline import Point
from pytensor_bench._system import cache
from pytensor_bench._system.units import change
from pytensor_bench.site.contents import Contents, implementation_of, workload_of

# For a 95% interval.
_STANDARD_ERRORS = 1.96


@dataclass
class Gap:
    """How many times as long a backend takes as the best direct implementation."""

    backend: str
    first: float
    now: float
    first_commit: str
    last_commit: str
    # If not, it is a ratio of raw times.
    is_paired: bool


@dataclass
class Workload:
    name: str
    series: list[str] = field(default_factory=list)
    best_direct: str | None = None
    gaps: list[Gap] = field(default_factory=list)

    @property
    def least_gap(self) -> float:
        return min(gap.now for gap in self.gaps)

    @property
    def file(self) -> str:
        return f"data/{cache.digest(self.name)}.js"


def address(series: str) -> str:
    settings = {"w": workload_of(series)}
    if ".track_instructions_" in series:
        settings["show"] = "instructions"
    return f"workload.html#{urlencode(settings, quote_via=quote)}"


def write(site: Path, contents: Contents) -> list[Workload]:
    workloads: dict[str, Workload] = {}
    for name, points in sorted(contents.timeline.points.items()):
        if any(point.reading.outcome.status != "skipped" for point in points.values()):
            key = workload_of(name)
            workloads.setdefault(key, Workload(key)).series.append(name)
    (site / "data").mkdir()
    for workload in workloads.values():
        _write_script(site / workload.file, "showWorkload", _data(workload, contents))
    files = {workload.name: workload.file for workload in workloads.values()}
    _write_script(site / "data/index.js", "startCharts", {"files": files, **_commits(contents)})
    return list(workloads.values())


def _write_script(path: Path, function: str, data: Any) -> None:
    path.write_text(f"{function}({json.dumps(data, separators=(',', ':'))});\n", encoding="ascii")


def _commits(contents: Contents) -> dict[str, Any]:
    history, records = contents.timeline.history, contents.timeline.records
    commits = [
        {
            "label": history.label(commit),
            "subject": history.subject(commit),
            "hash": commit,
            "isRelease": history.label(commit) != commit[:8],
            "era": next(filter(None, (record.notes.era for record in stored)), None),
        }
        for commit, stored in records.items()
    ]
    return {"commits": commits}


def _data(workload: Workload, contents: Contents) -> dict[str, Any]:
    standings = _standings(workload, contents)
    direct = {name: seconds for name, seconds in standings.items() if ".time_direct_" in name}
    best = min(direct, key=direct.__getitem__, default=None)
    workload.best_direct = implementation_of(best) if best else None
    lines = []
    for name in workload.series:
        points = list(contents.timeline.points[name].values())
        course = contents.courses.get(name, Course())
        steady = _steady(course)
        lines.append(_line(name, points, course, steady, contents))
        if ".time_" in name and "_" not in implementation_of(name):
            reference = direct[best] if best and name in standings else None
            workload.gaps += _gap(name, steady, reference, workload, contents)
            lines[-1]["direct"] = reference
    return {
        "name": workload.name,
        "about": contents.benchmark_of(workload.series[0])["code"]
        .partition(": ")[2]
        .split("\n\n")[0],
        "lines": lines,
        "direct": {implementation_of(name): seconds for name, seconds in direct.items()},
    }


def _standings(workload: Workload, contents: Contents) -> dict[str, float]:
    """The newest that were taken with a series whose work is still the same."""
    points = (p for name in workload.series for p in contents.timeline.points[name].values())
    placed = [point for point in points if point.series in point.record.notes.standings]
    found: dict[str, float] = {}
    for point in sorted(placed, key=lambda point: contents.places[point.commit]):
        stored = point.record.notes.standings
        found |= {name: each for name, each in stored.items() if workload_of(name) == workload.name}
    return found


def _steady(course: Course) -> dict[Point, float]:
    """Pairs give only ratios. A chain is set at its time beside direct code, or at its raw ones."""
    chains = defaultdict(list)
    for point, level in course.levels.items():
        chains[level.root].append((point, math.exp(level.log)))
    values: dict[Point, float] = {}
    for chain in (chain for chain in chains.values() if len(chain) > 1):
        placed = [
            point.record.notes.standings[point.series] / factor
            for point, factor in chain
            if point.series in point.record.notes.standings
        ]
        scale = (
            placed[-1]
            if placed
            else statistics.median((p.reading.value or 0) / f for p, f in chain)
        )
        values.update((point, scale * factor) for point, factor in chain)
    return values


def _line(
    name: str, points: list[Point], course: Course, steady: dict[Point, float], contents: Contents
) -> dict[str, Any]:
    places, levels = contents.places, course.levels
    machines = [point.record.machine for point in points]
    return {
        "name": name,
        "implementation": implementation_of(name),
        "unit": contents.benchmark_of(name)["unit"],
        "asv": _asv_address(name, contents),
        "places": [places[point.commit] for point in points],
        "raw": _rounded(point.reading.value for point in points),
        "steady": _rounded(map(steady.get, points)),
        # In hundredths of a percent.
        "margins": [
            round(1e4 * _STANDARD_ERRORS * levels[p].own_variance ** 0.5) if p in steady else 0
            for p in points
        ],
        "chainStarts": [places[p.commit] for p in steady if levels[p].root is p],
        "machines": [
            [places[point.commit], machine]
            for point, machine, before in zip(points, machines, [None, *machines], strict=False)
            if machine != before
        ],
        "failures": [
            {"place": places[point.commit], **vars(point.reading.outcome)}
            for point in points
            if not point.is_ok
        ],
        "changes": [
            {
                "place": places[each.head.commit],
                "from": places[each.base.commit],
                "kind": each.kind,
                "size": change(each.ratio, each.verdict.interval) if each.verdict else "",
            }
            for each in course.changes
        ],
    }


def _gap(
    name: str,
    steady: dict[Point, float],
    direct: float | None,
    workload: Workload,
    contents: Contents,
) -> list[Gap]:
    points = contents.timeline.points
    own = [point for point in points[name].values() if point.is_ok]
    if direct:
        placed = [point for point in own if name in point.record.notes.standings]
        levels = contents.courses[name].levels
        chain = [p for p in steady if placed and levels[p].root is levels[placed[-1]].root]
        times = {p: steady[p] for p in chain} or {p: p.record.notes.standings[name] for p in placed}
        ratios = [(point.commit, seconds / direct) for point, seconds in times.items()]
    else:
        rivals = [points[each] for each in workload.series if ".time_direct_" in each]
        ratios = []
        for point in own[:1] + own[-1:]:
            values = [
                rival[point.commit].reading.value for rival in rivals if point.commit in rival
            ]
            if any(values) and point.reading.value:
                ratios.append((point.commit, point.reading.value / min(filter(None, values))))
    if not ratios:
        return []
    (first_commit, first), (last_commit, now) = ratios[0], ratios[-1]
    return [Gap(implementation_of(name), first, now, first_commit, last_commit, bool(direct))]


def _rounded(values: Iterable[float | None]) -> list[float | None]:
    return [None if value is None else float(f"{value:.5g}") for value in values]


def _asv_address(series: str, contents: Contents) -> str:
    benchmark, _, params = series.partition("(")
    values = params.removesuffix(")").split(", ")
    chosen = zip(contents.benchmark_of(series)["param_names"], values, strict=False)
    query = urlencode({f"p-{name}": value for name, value in chosen}, quote_via=quote)
    return f"index.html#{quote(benchmark)}" + (f"?{query}" if query else "")
