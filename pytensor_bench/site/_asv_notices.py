"""The line on each of asv's own pages that says whether its numbers are steady or raw."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench._system.units import count
from pytensor_bench.site import charts, templates
from pytensor_bench.site.contents import Contents

_RAW = "move with the machine's load, so a step in them confirms nothing"
# These don't move with the machine's load, so they need no pairs.
COUNTS = ("instructions", "nodes")
_FILES = "asv-notice.js", "asv-notice.css"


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
    notices = {name: _of_graph(tally) for name, tally in tallies.items()}
    notices[""] = notices["summarylist"] = [
        _sentence(everything),
        "Raw times",
        _raw("workload.html#"),
    ]
    notices["regressions"] = [_of_regressions(contents), "Overview", "overview.html"]
    for name in _FILES:
        shutil.copyfile(templates.FOLDER / name, site / name)
    (site / "data/asv-notices.js").write_text(f"showNotices({json.dumps(notices)});\n", "ascii")
    tags = (
        '<link rel="stylesheet" href="asv-notice.css">'
        '<script src="asv-notice.js"></script><script src="data/asv-notices.js"></script>'
    )
    page = site / "index.html"
    page.write_text(page.read_text("utf-8").replace("</body>", f"{tags}</body>"), "utf-8")


def _of_graph(tally: Tally) -> list[str]:
    """Its text, and the name and address of its link."""
    if tally.is_count:
        text = "These are counts, which the machine's load does not move."
        return [text, "Workload", charts.address(tally.series)]
    return [_sentence(tally), "Raw times", _raw(charts.address(tally.series) + "&")]


def _raw(address: str) -> str:
    return f"{address}show=raw"


def _sentence(tally: Tally) -> str:
    if not tally.steady:
        return f"These are raw times. They {_RAW}."
    if not tally.raw:
        return "These are steady times, from paired processes."
    points = count(tally.steady + tally.raw, "point")
    return (
        f"Of {points}, {tally.steady} are steady times, from pairs. The rest are raw, and {_RAW}."
    )


def _of_regressions(contents: Contents) -> str:
    text = "A slowdown in time is listed only if paired processes confirm it."
    courses = [
        course
        for series, course in contents.courses.items()
        if contents.benchmark_of(series)["unit"] not in COUNTS
    ]
    if doubts := sum(change.kind == "unconfirmed" for each in courses for change in each.changes):
        text += f" Not listed: {count(doubts, 'unconfirmed step')}."
    # The first point of a series has nothing to be paired with.
    unpaired = sum(
        level.root is point and point.previous_ok is not None
        for course in courses
        for point, level in course.levels.items()
    )
    if unpaired:
        text += (
            f" Not looked at: {count(unpaired, 'point')} with raw times alone."
            " To pair them, give their revisions to pytensor-bench run."
        )
    return text
