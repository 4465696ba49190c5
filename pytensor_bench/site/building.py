"""Our pages, written into the folder that asv has published."""

import functools
import importlib.resources
import json
import math
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pytensor_bench._analysis.blame import Group
from pytensor_bench._revisions import releases
from pytensor_bench._store.records import Record
from pytensor_bench._system import storage
from pytensor_bench.reports import bisection, outcomes
from pytensor_bench.site import charts, templates
from pytensor_bench.site._contents import Contents, chart_of, label_of

_ASSETS = ("base.css", "site.css", "page.js", "filters.js", "workload.js", "figure.js")
# The overview must load quickly whatever the history. changes.html has the rest.
_GROUPS_ON_OVERVIEW, _ROWS_ON_OVERVIEW = 40, 12
_ENTRIES_IN_FEED = 100


def build(site: Path, contents: Contents) -> None:
    history = contents.history
    ends = (commit for group in contents.blamed for commit in (group.before, group.after))
    history.learn([*contents.timeline.commits, *ends])
    for name in _ASSETS:
        shutil.copyfile(templates.FOLDER / name, site / name)
    library = importlib.resources.files("plotly") / "package_data" / "plotly.min.js"
    (site / "plotly.min.js").write_bytes(library.read_bytes())
    if contents.explanations.is_dir():
        shutil.copytree(contents.explanations, site / "explanations")
    values = _shared_values(site, contents) | {"workloads": charts.write(site, contents)}
    limits = {"most_groups": _GROUPS_ON_OVERVIEW, "most_rows": _ROWS_ON_OVERVIEW}
    pages: dict[str, tuple[str, dict[str, Any]]] = {
        "overview.html": ("overview.html", limits),
        "changes.html": ("overview.html", dict.fromkeys(limits)),
        "workload.html": ("workload.html", {}),
        "backends.html": ("backends.html", {"log10": math.log10}),
        "revisions.html": ("revisions.html", {"by_reason": _by_reason}),
        "feed.xml": ("feed.xml", {"newest": _newest_groups(contents)}),
    }
    for name, (template, own) in pages.items():
        (site / name).write_text(templates.render(template, page=name, **values, **own), "utf-8")


def list_histories(folder: Path) -> None:
    """For html/index.html, which can't look into its folder by itself."""
    names = sorted(page.parent.name for page in folder.glob("[!.]*/overview.html"))
    names = [name for name in names if (folder / name / "index.json").exists()]
    storage.write_atomically(folder / "published.js", f"showHistories({json.dumps(names)});\n")


def _shared_values(site: Path, contents: Contents) -> dict[str, Any]:
    timeline, history = contents.timeline, contents.history
    newest = (next(reversed(points.values())) for points in timeline.points.values())
    blamed = {each.series for group in contents.blamed for each in group.present if not each.ratio}
    records = [record for stored in timeline.records.values() for record in stored]
    return {
        "contents": contents,
        "history": history,
        "project": releases.TITLES[history.project],
        "published": storage.now(),
        "measured": max(filter(None, (record.notes.measured for record in records)), default=None),
        "tip": timeline.commits[-1] if timeline.commits else None,
        "has_pairs": any(record.notes.pairs for record in records),
        # What gives no number now, and has no change to show for it.
        "failing": [
            point
            for point in newest
            if point.reading.outcome.status in ("broken", "unmeasured")
            and point.series not in blamed
        ],
        "are_neighbours": lambda before, after: history.facts(after).parent == before,
        "has_page": lambda name: name and (site / "explanations" / name).is_file(),
        "chart_of": lambda name: chart_of(timeline.series[name]),
        "label_of": lambda name: label_of(timeline.series[name]),
        "command_for": functools.partial(bisection.command_for, history),
        "date_of": lambda commit: datetime.fromtimestamp(history.facts(commit).seconds, UTC),
    }


def _newest_groups(contents: Contents) -> list[Group]:
    history = contents.history
    ordered = sorted(contents.blamed, key=lambda group: -history.facts(group.after).seconds)
    return ordered[:_ENTRIES_IN_FEED]


def _by_reason(record: Record) -> dict[Any, list[str]]:
    readings = record.readings.items()
    return outcomes.by_reason({n: r.outcome for n, r in readings if r.outcome.status != "ok"})
