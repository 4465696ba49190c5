"""All that the pages are made from."""

import bisect
import json
import math
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pytensor_bench.analysis import blame, changes
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import OF_SPEED, Verdict
from pytensor_bench.reports import bisection
from pytensor_bench.reports.comparison import exactly
from pytensor_bench.revisions.history import History
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.store.watch_state import WatchState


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
    # Where the site is served, if the config says so.
    address: str | None = None
    # What gives a command the pytest-benchmark tests that the history tracks.
    test_options: Sequence[str] = field(default_factory=list)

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
    def findings(self) -> list[Finding]:
        return blame.findings(self.timeline, self.trends)

    @cached_property
    def blamed(self) -> list[blame.Group]:
        return blame.groups(self.findings)

    @cached_property
    def findings_by_series(self) -> dict[str, list[Finding]]:
        """The oldest first."""
        found, places = defaultdict(list), self.timeline.ancestry.places
        for finding in sorted(self.findings, key=lambda each: places[each.after]):
            found[finding.series].append(finding)
        return dict(found)

    @cached_property
    def places(self) -> dict[str, int]:
        return {commit: place for place, commit in enumerate(self.timeline.commits)}

    @cached_property
    def shown(self) -> list[str]:
        """The series that some revision has tried to run, by name."""
        return sorted(
            name
            for name, points in self.timeline.points.items()
            if any(point.reading.outcome.status != "skipped" for point in points.values())
        )

    @cached_property
    def paged(self) -> set[str]:
        """The commits that have a page: the measured ones, and the guilty ones between them."""
        return {*self.places, *(group.after for group in self.blamed)}

    def benchmark_of(self, series: str) -> dict[str, Any]:
        return self.benchmarks[self.timeline.series[series].benchmark]

    def about(self, series: str) -> str:
        return self.benchmark_of(series)["code"].partition(": ")[2].split("\n\n")[0]

    def newest(self, series: str) -> Point:
        return next(reversed(self.timeline.points[series].values()))

    def date_of(self, commit: str) -> datetime:
        return datetime.fromtimestamp(self.history.facts(commit).seconds, UTC)

    def era_of(self, commit: str) -> str | None:
        return next(filter(None, (each.notes.era for each in self.timeline.records[commit])), None)

    def measured_from(self, commit: str) -> str | None:
        """The first commit with results that is this one or follows it."""
        commits, ancestry = self.timeline.commits, self.timeline.ancestry
        start = bisect.bisect_left(
            commits, ancestry.places[commit], key=ancestry.places.__getitem__
        )
        later = (commits[place] for place in range(start, len(commits)))
        return next((each for each in later if ancestry.leads_to(commit, each)), None)

    def is_one_commit(self, finding: Finding) -> bool:
        parent = self.history.facts(finding.after).parent
        return finding.kind == "step" and (len(finding.commits) == 1 or parent == finding.before)

    def commands(self, finding: Finding) -> list[str]:
        """One that repeats it, and one that explains it or finds its commit."""
        verbs = ["compare"]
        if finding.verdict != Verdict.UNCONFIRMED and not self.is_one_commit(finding):
            verbs.append("bisect")
        elif finding.verdict in OF_SPEED:
            verbs.append("explain")
        series, options = finding.series, self._options_for(finding.series)
        found = (bisection.command_for(self.history, v, finding, series, options) for v in verbs)
        return list(dict.fromkeys(found))

    def selector(self, series: str) -> tuple[str, str]:
        """The options that give a command this series' source, and those that select it."""
        return shlex.join(self._options_for(series)), shlex.join(exactly(series))

    def in_all(self, series: str) -> tuple[float, str] | None:
        """For a series that changed again after a slowdown: its ratio since, and since when."""
        timed = [each for each in self.findings_by_series.get(series, ()) if each.ratio]
        first = next((each for each in timed[:-1] if each.is_present), None)
        if not first:
            return None
        leads_to, levels = self.timeline.ancestry.leads_to, self.trends.get(series, Trend()).levels
        before = [point for point in levels if leads_to(point.commit, first.before)]
        after = [point for point in self.timeline.since(first) if point in levels]
        if not (before and after and levels[before[-1]].root is levels[after[-1]].root):
            return None
        return math.exp(levels[after[-1]].log - levels[before[-1]].log), before[-1].commit

    def _options_for(self, series: str) -> Sequence[str]:
        return self.test_options if self.timeline.series[series].role == "test" else ()


def label_of(series: Series) -> str:
    """In a legend. A count goes by the backend whose call it counts."""
    return str(series.library) if series.role == "instructions" else series.implementation


def chart_of(series: Series) -> str:
    settings = {"w": series.workload}
    if series.role == "instructions":
        settings["show"] = "instructions"
    return f"workload.html#{urlencode(settings, quote_via=quote)}"


def page_of(commit: str) -> str:
    return f"commit/{commit[:12]}.html"
