"""The data of each workload's chart, and each backend's gap to direct code."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytensor_bench.analysis import steady
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Point
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.site import lines, scripts, templates
from pytensor_bench.site.contents import Contents
from pytensor_bench.system import cache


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
    def file(self) -> str:
        return f"data/{cache.digest(self.name)}.js"


def write(site: Path, contents: Contents) -> list[Workload]:
    workloads: dict[str, Workload] = {}
    for name in contents.shown:
        key = contents.timeline.series[name].workload
        workloads.setdefault(key, Workload(key)).series.append(name)
    with_direct = {s.workload for s in contents.timeline.series.values() if s.role == "direct"}
    for name, workload in workloads.items():
        data = _data(workload, contents) | {"hasDirect": name in with_direct}
        scripts.write(site / workload.file, data)
    scripts.write(site / "data/workloads.js", [(w.name, w.file) for w in workloads.values()])
    return list(workloads.values())


def _data(workload: Workload, contents: Contents) -> dict[str, Any]:
    series, standings = contents.timeline.series, _standings(workload, contents)
    direct = {name: time for name, time in standings.items() if series[name].role == "direct"}
    best = min(direct, key=direct.__getitem__, default=None)
    workload.best_direct = series[best].implementation if best else None
    drawn = []
    for name in workload.series:
        times = steady.times(contents.trends.get(name, Trend()).levels)
        drawn.append(lines.line(series[name], times, contents))
        if series[name].role == "backend":
            reference = direct[best] if best and name in standings else None
            workload.gaps += _gap(name, times, reference, workload, contents)
            drawn[-1]["direct"] = reference
    return {
        "about": contents.about(workload.series[0]),
        "lines": drawn,
        "styles": lines.styles(series[name] for name in (*workload.series, *direct)),
        "direct": {series[name].implementation: seconds for name, seconds in direct.items()},
        "lists": _lists(workload, contents),
    }


def _lists(workload: Workload, contents: Contents) -> str:
    """What stands under the chart, as HTML."""
    names, places = workload.series, contents.timeline.ancestry.places
    findings = [each for name in names for each in contents.findings_by_series.get(name, ())]
    steps = [each for name in names for each in contents.trends.get(name, Trend()).steps]
    return templates.render(
        "workload-lists.html",
        contents=contents,
        findings=sorted(findings, key=lambda each: (-places[each.after], each.badness)),
        doubts=[each for each in steps if each.verdict == Verdict.UNCONFIRMED],
        failures=[each for name in names for each in lines.failures(name, contents)],
        ops=contents.timeline.ops.get(workload.name, ()),
        in_asv={name: lines.asv_address(name, contents) for name in names},
    )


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
