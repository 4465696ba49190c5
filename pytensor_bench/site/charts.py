"""The data of each workload's chart, as a script, which a page can load even from a file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pytensor_bench._analysis import steady
from pytensor_bench._analysis.changes import Trend
from pytensor_bench._analysis.timeline import Point
from pytensor_bench._measure.backends import BACKENDS
from pytensor_bench._model.series import Series
from pytensor_bench._system import cache
from pytensor_bench._system.units import change
from pytensor_bench.site._contents import Contents, label_of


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


def write(site: Path, contents: Contents) -> list[Workload]:
    workloads: dict[str, Workload] = {}
    for name, points in sorted(contents.timeline.points.items()):
        if any(point.reading.outcome.status != "skipped" for point in points.values()):
            key = contents.timeline.series[name].workload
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
    history, records = contents.history, contents.timeline.records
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
    series, standings = contents.timeline.series, _standings(workload, contents)
    direct = {name: time for name, time in standings.items() if series[name].role == "direct"}
    best = min(direct, key=direct.__getitem__, default=None)
    workload.best_direct = series[best].implementation if best else None
    lines = []
    for name in workload.series:
        trend = contents.trends.get(name, Trend())
        times = steady.times(trend.levels)
        lines.append(_line(series[name], trend, times, contents))
        if series[name].role == "backend":
            reference = direct[best] if best and name in standings else None
            workload.gaps += _gap(name, times, reference, workload, contents)
            lines[-1]["direct"] = reference
    about = contents.benchmark_of(workload.series[0])["code"].partition(": ")[2]
    return {
        "name": workload.name,
        "about": about.split("\n\n")[0],
        "lines": lines,
        "styles": {label_of(series[n]): _style(series[n]) for n in (*workload.series, *direct)},
        "direct": {series[name].implementation: seconds for name, seconds in direct.items()},
    }


def _style(series: Series) -> dict[str, Any]:
    """The CSS variable with its colour, and its stroke."""
    tint = series.library if series.library in BACKENDS else "c"
    if series.role in ("layered", "bare", "cost") or series.library == "numpy":
        tint = {"layered": "numba", "cost": "c"}.get(series.role, "numpy")
    is_variant = series.role == "backend" and series.implementation != series.library
    is_dotted = is_variant or series.role in ("direct", "unwrapped", "gpu")
    return {"tint": f"--{tint}", "isDotted": is_dotted}


def _standings(workload: Workload, contents: Contents) -> dict[str, float]:
    """The newest that are of the current version."""
    timeline = contents.timeline
    points = (p for name in workload.series for p in timeline.points[name].values() if p.standing)
    found: dict[str, float] = {}
    for point in sorted(points, key=lambda point: contents.places[point.commit]):
        for name in filter(timeline.series.get, point.record.notes.standings):
            series = timeline.series[name]
            seconds = point.record.standing(name, series.version)
            if seconds and series.workload == workload.name:
                found[name] = seconds
    return found


def _line(
    series: Series, trend: Trend, times: dict[Point, float], contents: Contents
) -> dict[str, Any]:
    points = list(contents.timeline.points[series.name].values())
    places, levels = contents.places, trend.levels
    machines = [point.record.machine for point in points]
    return {
        "name": series.name,
        "implementation": label_of(series),
        "unit": series.unit,
        "asv": _asv_address(series.name, contents),
        "places": [places[point.commit] for point in points],
        "raw": _rounded(point.reading.value for point in points),
        "steady": _rounded(map(times.get, points)),
        # In hundredths of a percent.
        "margins": [round(1e4 * levels[p].margin) if p in times else 0 for p in points],
        "chainStarts": [places[p.commit] for p in times if levels[p].root is p],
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
                "place": places[each.after],
                "from": places[each.before],
                "kind": each.verdict,
                "size": change(each.ratio, each.interval),
            }
            for each in trend.steps
        ],
    }


def _gap(
    name: str,
    times: dict[Point, float],
    direct: float | None,
    workload: Workload,
    contents: Contents,
) -> list[Gap]:
    points, series = contents.timeline.points, contents.timeline.series
    own = [point for point in points[name].values() if point.is_ok]
    if direct:
        placed = [point for point in own if point.standing and not point.is_flaky]
        levels = contents.trends[name].levels
        chain = [p for p in times if placed and levels[p].root is levels[placed[-1]].root]
        known = {p: times[p] for p in chain} or {p: p.standing or 0 for p in placed}
        ratios = [(point.commit, seconds / direct) for point, seconds in known.items()]
    else:
        rivals = [points[each] for each in workload.series if series[each].role == "direct"]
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
    return [Gap(series[name].implementation, first, now, first_commit, last_commit, bool(direct))]


def _rounded(values: Iterable[float | None]) -> list[float | None]:
    return [None if value is None else float(f"{value:.5g}") for value in values]


def _asv_address(series: str, contents: Contents) -> str:
    benchmark, _, params = series.partition("(")
    values = params.removesuffix(")").split(", ")
    chosen = zip(contents.benchmark_of(series)["param_names"], values, strict=False)
    query = urlencode({f"p-{name}": value for name, value in chosen}, quote_via=quote)
    return f"index.html#{quote(benchmark)}" + (f"?{query}" if query else "")
