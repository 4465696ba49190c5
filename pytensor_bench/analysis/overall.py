"""The trend: the geometric mean of many series' steady times, along one line of commits."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.model.series import Series
from pytensor_bench.stats.pairs import TIME_THRESHOLD

_NOTABLE = math.log1p(TIME_THRESHOLD)
_LINES_BY_ROLE = {"test": "tests", "layered": "dispatch"}


@dataclass
class Step:
    """One line of the trend at one commit."""

    # The sum of the log ratios of the series that were paired here, and how many those are.
    total: float = 0.0
    paired: int = 0
    # How many series have joined the line before this commit. The mean is over them.
    members: int = 0
    # The log ratios that are beyond the usual threshold, by series.
    notable: dict[str, float] = field(default_factory=dict)
    # The mean's log, against the line's start.
    level: float = 0.0

    @property
    def log_ratio(self) -> float:
        return self.total / self.members if self.members else 0.0


def line_of(series: Series) -> str | None:
    if series.unit != "seconds":
        return None
    if series.role == "lifecycle":
        return "compiling" if series.library else None
    return series.library if series.role == "backend" else _LINES_BY_ROLE.get(series.role)


def main_line(timeline: Timeline) -> list[str]:
    """The measured commits of the branch that has most of them, oldest first."""
    leads_to = timeline.ancestry.leads_to
    lines = ([c for c in timeline.commits if leads_to(c, tip)] for tip in timeline.ancestry.tips)
    return max(lines, key=len, default=[])


def lines(timeline: Timeline, trends: Mapping[str, Trend]) -> dict[str, dict[str, Step]]:
    """By line, and then by commit, oldest first. A line has a step only where it has pairs."""
    members: dict[str, dict[str, Trend]] = defaultdict(dict)
    for name, trend in trends.items():
        if line := line_of(timeline.series[name]):
            members[line][name] = trend
    commits = main_line(timeline)
    found = {line: _steps(own, commits) for line, own in members.items()}
    return {line: steps for line, steps in found.items() if steps}


def _steps(trends: Mapping[str, Trend], commits: Sequence[str]) -> dict[str, Step]:
    """A series joins without moving the mean, and keeps its last value wherever it has none."""
    steps: dict[str, Step] = defaultdict(Step)
    joining: dict[str, int] = defaultdict(int)
    on_line = set(commits)
    for name, trend in trends.items():
        for position, (base, head, log_ratio) in enumerate(_links(trend, on_line)):
            joining[base] += not position
            step = steps[head]
            step.total += log_ratio
            step.paired += 1
            if abs(log_ratio) >= _NOTABLE:
                step.notable[name] = log_ratio
    found, level, members = {}, 0.0, 0
    for commit in (each for each in commits if each in steps or each in joining):
        step = found[commit] = steps[commit]
        step.members = members
        level = step.level = level + step.log_ratio
        members += joining[commit]
    return found


def _links(trend: Trend, on_line: set[str]) -> Iterable[tuple[str, str, float]]:
    """Each two neighbouring points that a chain of pairs joins, with their log ratio."""
    levels = ((p.commit, level) for p, level in trend.levels.items() if p.commit in on_line)
    for (base, before), (head, after) in itertools.pairwise(levels):
        if before.root is after.root:
            yield base, head, after.log - before.log
