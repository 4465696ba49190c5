"""Our pages, written into the folder that asv has published."""

import importlib.resources
import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.site import (
    backends,
    charts,
    commits,
    comparing,
    feed,
    scripts,
    templates,
    trend,
)
from pytensor_bench.site.contents import Contents
from pytensor_bench.system import storage

# The overview must load quickly whatever the history. A search loads the rest.
_LIMITS = {"most_cards": 15, "most_rows": 8}


def build(site: Path, contents: Contents) -> None:
    ends = (commit for group in contents.blamed for commit in (group.before, group.after))
    contents.history.learn([*contents.timeline.commits, *ends])
    _copy_assets(site, contents)
    workloads, described = charts.write(site, contents), commits.describe(contents)
    commits.write(site, contents, described)
    comparing.write(site, contents)
    summary = _summary(contents) | {"has_trend": trend.write(site, contents)}
    whole = summary | dict.fromkeys(_LIMITS)
    scripts.write(site / "data/changes.js", templates.render("lists.html", **whole))
    tables = backends.tables(workloads, contents)
    pages: dict[str, dict[str, Any]] = {
        "overview.html": summary | _LIMITS,
        "changes.html": whole,
        "workloads.html": {"groups": _by_group_and_class(workloads)},
        "workload.html": {},
        "compare.html": {},
        "backends.html": {"tables": tables, "log10": math.log10},
        "revisions.html": {"commits": described},
        "feed.xml": {"entries": feed.entries(contents), "published": summary["published"]},
    }
    for name, own in pages.items():
        text = templates.render(name, page=name, **own | {"contents": contents})
        (site / name).write_text(text, "utf-8")


def _copy_assets(site: Path, contents: Contents) -> None:
    for path in (*templates.FOLDER.glob("*.css"), *templates.FOLDER.glob("*.js")):
        shutil.copyfile(path, site / path.name)
    library = importlib.resources.files("plotly") / "package_data" / "plotly.min.js"
    (site / "plotly.min.js").write_bytes(library.read_bytes())
    if contents.explanations.is_dir():
        shutil.copytree(contents.explanations, site / "explanations")


def _summary(contents: Contents) -> dict[str, Any]:
    records = [record for stored in contents.timeline.records.values() for record in stored]
    return {
        "contents": contents,
        "published": storage.now(),
        "measured": max(filter(None, (record.notes.measured for record in records)), default=None),
        "has_pairs": any(record.notes.pairs for record in records),
        "failing": _failing(contents),
    }


def _failing(contents: Contents) -> list[Point]:
    """What gives no number now, and has no change to show for it."""
    blamed = {each.series for each in contents.findings if each.is_present and not each.ratio}
    newest = (contents.newest(name) for name in contents.shown if name not in blamed)
    return [each for each in newest if each.reading.outcome.status in ("broken", "unmeasured")]


def _by_group_and_class(
    workloads: Sequence[charts.Workload],
) -> dict[str, dict[str, list[charts.Workload]]]:
    found: dict[str, dict[str, list[charts.Workload]]] = defaultdict(lambda: defaultdict(list))
    for workload in workloads:
        owner = workload.name.partition("(")[0]
        found[owner.partition(".")[0]][owner].append(workload)
    return found
