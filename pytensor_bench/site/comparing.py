"""The data of compare.html: a file for each commit, so that any two load quickly."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytensor_bench.analysis import changes, distances, steady
from pytensor_bench.analysis.timeline import Point
from pytensor_bench.model.verdict import OF_SPEED
from pytensor_bench.site import scripts
from pytensor_bench.site.contents import Contents, chart_of
from pytensor_bench.stats.pairs import COUNT_THRESHOLD, TIME_THRESHOLD

# Logs are written in units of 0.0001, and their squares in units of its square.
_SCALE = 1e4
_LONGEST_REASON = 200


def write(site: Path, contents: Contents) -> None:
    names = [name for name in contents.shown if name in contents.trends]
    scripts.write(site / "data/series.js", [_series(name, contents) for name in names])
    rows = {commit: ["0"] * len(names) for commit in contents.places}
    steps = defaultdict(list)
    for position, name in enumerate(names):
        for commit, row in _rows(name, contents):
            rows[commit][position] = row
        for step in contents.trends[name].steps:
            if step.verdict in OF_SPEED:
                base = contents.places[step.before]
                steps[step.after].append([position, base, step.ratio, step.interval])
    for commit, own in rows.items():
        text = f'{{"rows":[{",".join(own)}],"steps":{scripts.as_json(steps[commit])}}}'
        scripts.write_json(site / f"data/values/{commit[:12]}.js", text)


def _series(name: str, contents: Contents) -> dict[str, Any]:
    series = contents.timeline.series[name]
    usual = math.log1p(COUNT_THRESHOLD if series.is_counted else TIME_THRESHOLD)
    steps = contents.trends[name].steps
    return {
        "name": name,
        "workload": series.workload,
        "backend": series.library or "",
        "unit": series.unit,
        "chart": chart_of(series),
        "selector": contents.selector(name),
        # A run may have had a lower threshold.
        "least": min([usual, *(0.9 * s.size for s in steps if s.verdict in OF_SPEED)]),
    }


def _rows(name: str, contents: Contents) -> Iterator[tuple[str, str]]:
    """As JSON, since millions of lists would not fit in memory. verdicts.js names the columns."""
    trend, timeline = contents.trends[name], contents.timeline
    times, found = steady.times(trend.levels), distances.of(trend)
    too_early = set(changes.too_early(timeline, name))
    codes: dict[str | None, int] = {None: 0}
    for commit, point in timeline.points[name].items():
        if point not in found:
            yield commit, scripts.as_json(_failure(point, point in too_early))
            continue
        along, aside, net, gross, doubts = found[point]
        value = times.get(point, point.reading.value or 0)
        chain = contents.places[trend.levels[point].root.commit]
        code = codes.setdefault(point.signature or None, len(codes))
        errors = f"{along * _SCALE**2:.0f},{aside * _SCALE**2:.0f}"
        steps = f"{net * _SCALE:.0f},{gross * _SCALE:.0f},{doubts}"
        yield commit, f"[{value:.5g},{chain},{code},{errors},{steps}]"


def _failure(point: Point, is_too_early: bool) -> dict[str, Any]:
    outcome = point.reading.outcome
    reason = "its result did not repeat" if point.is_flaky else outcome.reason or outcome.status
    return {"isBroken": point.is_telling and not is_too_early, "reason": reason[:_LONGEST_REASON]}
