"""One line of a workload's chart, and the stretches on which it gives no number."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Point
from pytensor_bench.measure.backends import BACKENDS
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.site.contents import Contents, label_of, page_of
from pytensor_bench.system.units import change

# The lengths of the dashes and of the spaces between them.
_DASHES = ((2, 3), (8, 4), (8, 3, 2, 3), (14, 4), (2, 7), (8, 3, 2, 3, 2, 3))


def line(series: Series, times: Mapping[Point, float], contents: Contents) -> dict[str, Any]:
    points = list(contents.timeline.points[series.name].values())
    places, levels = contents.places, contents.trends.get(series.name, Trend()).levels
    machines = [point.record.machine for point in points]
    findings = contents.findings_by_series.get(series.name, ())
    return {
        "implementation": label_of(series),
        "unit": series.unit,
        "selector": None if series.role == "direct" else contents.selector(series.name),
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
            {"place": places[point.commit], "reason": (point.reading.outcome.reason or "")[:90]}
            for point in points
            if point.reading.outcome.status in ("broken", "unmeasured")
        ],
        "steps": [mark for each in findings if each.ratio and (mark := _mark(each, contents))],
    }


def styles(members: Iterable[Series]) -> dict[str, dict[str, Any]]:
    """By label: the CSS variable with its colour, and its dashes. No two look the same."""
    found: dict[str, dict[str, Any]] = {}
    for series in members:
        tint = series.library if series.library in BACKENDS else "c"
        if series.role in ("layered", "bare", "cost") or series.library == "numpy":
            tint = {"layered": "numba", "cost": "c"}.get(series.role, "numpy")
        is_variant = series.role == "backend" and series.implementation != series.library
        is_dashed = is_variant or series.role in ("direct", "unwrapped", "gpu")
        taken = sum(each["tint"] == f"--{tint}" and bool(each["dashes"]) for each in found.values())
        dashes = _DASHES[taken % len(_DASHES)] if is_dashed else ()
        found.setdefault(label_of(series), {"tint": f"--{tint}", "dashes": dashes})
    return found


def failures(series: str, contents: Contents) -> list[tuple[Point, Point]]:
    """The first and the last of each run of failures or skips that have one reason."""
    points = contents.timeline.points[series].values()
    runs = (list(run) for _, run in itertools.groupby(points, lambda p: p.reading.outcome))
    return [(run[0], run[-1]) for run in runs if not run[0].is_ok]


def asv_address(series: str, contents: Contents) -> str:
    benchmark, _, params = series.partition("(")
    values = params.removesuffix(")").split(", ")
    chosen = zip(contents.benchmark_of(series)["param_names"], values, strict=False)
    query = urlencode({f"p-{name}": value for name, value in chosen}, quote_via=quote)
    return f"index.html#{quote(benchmark)}" + (f"?{query}" if query else "")


def _mark(finding: Finding, contents: Contents) -> dict[str, Any] | None:
    """On the first point that shows the change. It leads to the guilty commit."""
    point = next((each for each in contents.timeline.since(finding) if each.is_ok), None)
    if not point:
        return None
    label, subject = contents.history.label, contents.history.subject(finding.after)
    where = f"between {label(finding.before)} and {label(finding.after)}"
    text = [f"{finding.verdict}: {change(finding.ratio, finding.interval)}"]
    if contents.is_one_commit(finding):
        text += [f"at {label(finding.after)}", subject[:72] * (contents.history.kind == "commits")]
    elif finding.kind != "era":
        text.append(where)
    if finding.across_eras or finding.kind == "era":
        text.append("The dependencies changed here")
    return {
        "place": contents.places[point.commit],
        "verdict": finding.verdict,
        "text": list(filter(None, text)),
        "page": page_of(finding.after),
    }


def _rounded(values: Iterable[float | None]) -> list[float | None]:
    return [None if value is None else float(f"{value:.5g}") for value in values]
