"""The data of the overview's trend, and of what moved at each of its steps."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytensor_bench.analysis import overall
from pytensor_bench.analysis.overall import Step
from pytensor_bench.measure.backends import BACKENDS
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.site import scripts, templates
from pytensor_bench.site.contents import Contents


@dataclass
class Move:
    """What one line did at one commit."""

    line: str
    step: Step
    confirmed: list[Finding]

    @property
    def ratio(self) -> float:
        return math.exp(self.step.log_ratio)

    @property
    def unconfirmed(self) -> list[tuple[str, float]]:
        """The other series that moved by much, with their ratios, the largest first."""
        known = {each.series for each in self.confirmed}
        ordered = sorted(self.step.notable.items(), key=lambda item: -abs(item[1]))
        return [(name, math.exp(log)) for name, log in ordered if name not in known]


def write(site: Path, contents: Contents) -> bool:
    """Return whether there is a trend."""
    found = overall.lines(contents.timeline, contents.trends)
    order = [*BACKENDS, *sorted(found.keys() - BACKENDS.keys())]
    confirmed = defaultdict(list)
    for step in (each for each in contents.steps if each.verdict != Verdict.UNCONFIRMED):
        confirmed[overall.line_of(contents.timeline.series[step.series]), step.after].append(step)
    lines, moves = [], defaultdict(list)
    for line in filter(found.get, order):
        own = {c: Move(line, step, confirmed[line, c]) for c, step in found[line].items()}
        lines.append(_line(line, own, contents))
        for commit, move in own.items():
            moves[commit].append(move)
    scripts.write(site / "data/trend.js", lines)
    for commit, at_commit in moves.items():
        text = templates.render("step.html", contents=contents, commit=commit, moves=at_commit)
        scripts.write(site / f"data/steps/{commit[:12]}.js", text)
    return bool(lines)


def _line(name: str, moves: dict[str, Move], contents: Contents) -> dict[str, Any]:
    return {
        "name": name,
        "tint": f"--{name}" if name in BACKENDS else f"--{name}-line",
        "series": next(reversed(moves.values())).step.members,
        "places": [contents.places[commit] for commit in moves],
        "ratios": [float(f"{math.exp(move.step.level):.4g}") for move in moves.values()],
        "confirmed": [contents.places[commit] for commit, move in moves.items() if move.confirmed],
    }
