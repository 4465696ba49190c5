"""All that the pages are made from."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pytensor_bench._analysis import blame, changes
from pytensor_bench._analysis.changes import Trend
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._model.finding import Finding
from pytensor_bench._model.series import Series
from pytensor_bench._revisions.history import History
from pytensor_bench._store.accepted import Accepted
from pytensor_bench._store.watch_state import WatchState


@dataclass
class Contents:
    timeline: Timeline
    trends: dict[str, Trend]
    # asv's own descriptions, by name.
    benchmarks: dict[str, Any]
    watch: WatchState
    accepted: Accepted
    damaged: list[Path]
    explanations: Path
    history: History
    # How many commits have results that are not shown, and why.
    left_out: str | None = None
    is_example: bool = False

    @cached_property
    def origin(self) -> str | None:
        """For the example, which a reader must not take for results of their own."""
        if not self.is_example:
            return None
        records = [each for stored in self.timeline.records.values() for each in stored]
        newest = max(records, key=lambda each: each.notes.measured or "")
        facts = json.loads(newest.path.read_bytes())["params"]
        return (
            f"Example results, recorded on {str(newest.notes.measured)[:10]} on {newest.machine} "
            f"({facts['cpu']}, {facts['num_cpu']} cores)."
        )

    @cached_property
    def steps(self) -> list[Finding]:
        return changes.worst_first(self.trends)

    @cached_property
    def blamed(self) -> list[blame.Group]:
        return blame.groups(blame.findings(self.timeline, self.trends))

    @cached_property
    def places(self) -> dict[str, int]:
        return {commit: place for place, commit in enumerate(self.timeline.commits)}

    def benchmark_of(self, series: str) -> dict[str, Any]:
        return self.benchmarks[self.timeline.series[series].benchmark]


def label_of(series: Series) -> str:
    """In a legend or a filter. A count goes by the backend whose call it counts."""
    return str(series.library) if series.role == "instructions" else series.implementation


def chart_of(series: Series) -> str:
    settings = {"w": series.workload}
    if series.role == "instructions":
        settings["show"] = "instructions"
    return f"workload.html#{urlencode(settings, quote_via=quote)}"
