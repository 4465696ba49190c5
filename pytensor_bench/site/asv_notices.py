"""The line on each of asv's own pages that says whether its numbers are steady or raw."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.model.verdict import Verdict
from pytensor_bench.site.contents import Contents, chart_of
from pytensor_bench.system.units import count

_RAW = "move with the machine's load, so a step in them confirms nothing"
# These don't move with the machine's load, so they need no pairs.
COUNTS = ("instructions", "nodes")


@dataclass
class Tally:
    """The points on one benchmark's graphs."""

    # One of its series, for a link to its workload.
    series: str
    is_count: bool
    steady: int = 0
    raw: int = 0


def add(site: Path, tallies: Mapping[str, Tally], contents: Contents) -> None:
    times = [each for each in tallies.values() if not each.is_count]
    everything = Tally("", False, sum(t.steady for t in times), sum(t.raw for t in times))
    notices = {name: _of_graph(tally, contents) for name, tally in tallies.items()}
    notices[""] = notices["summarylist"] = [
        _sentence(everything),
        "Raw times",
        _raw("workload.html#"),
    ]
    notices["regressions"] = [_of_regressions(contents), "Overview", "overview.html"]
    if contents.origin:
        notices = {n: [f"{contents.origin} {text}", *link] for n, (text, *link) in notices.items()}
    (site / "data/asv-notices.js").write_text(f"showNotices({json.dumps(notices)});\n", "ascii")
    tags = (
        '<link rel="stylesheet" href="asv-notice.css">'
        '<script src="asv-notice.js"></script><script src="data/asv-notices.js"></script>'
    )
    page = site / "index.html"
    page.write_text(page.read_text("utf-8").replace("</body>", f"{tags}</body>"), "utf-8")


def _of_graph(tally: Tally, contents: Contents) -> list[str]:
    """Its text, and the name and address of its link."""
    chart = chart_of(contents.timeline.series[tally.series])
    if tally.is_count:
        text = "These are counts, which the machine's load does not move."
        return [text, "Workload", chart]
    return [_sentence(tally), "Raw times", _raw(chart + "&")]


def _raw(address: str) -> str:
    return f"{address}show=raw"


def _sentence(tally: Tally) -> str:
    if not tally.steady:
        return f"These are raw times. They {_RAW}."
    if not tally.raw:
        return "These are steady times, from paired processes and identical code."
    points = count(tally.steady + tally.raw, "point")
    return f"Of {points}, {tally.steady} are steady times. The rest are raw, and {_RAW}."


def _of_regressions(contents: Contents) -> str:
    text = "A slowdown in time is listed only if paired processes confirm it."
    trends = [
        trend
        for series, trend in contents.trends.items()
        if contents.timeline.series[series].unit not in COUNTS
    ]
    if doubts := sum(step.verdict == Verdict.UNCONFIRMED for each in trends for step in each.steps):
        text += f" Not listed: {count(doubts, 'unconfirmed step')}."
    # The first point of a series has nothing to be paired with.
    unpaired = sum(
        level.root is point and point.previous_ok is not None
        for trend in trends
        for point, level in trend.levels.items()
    )
    if unpaired:
        text += (
            f" Not looked at: {count(unpaired, 'point')} with raw times alone."
            " To pair them, give their revisions to pytensor-bench run."
        )
    return text
