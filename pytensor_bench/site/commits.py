"""A page for each commit, and what the list of revisions and the charts' axes say of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytensor_bench.analysis.timeline import Point
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.reports import outcomes
from pytensor_bench.site import scripts, templates
from pytensor_bench.site.contents import Contents, page_of
from pytensor_bench.store.records import CodeChange, Record

_LONGEST_SUBJECT = 72


@dataclass
class Commit:
    hash: str
    # The nearest ones with results.
    before: str | None = None
    after: str | None = None
    # The confirmed changes that it is guilty of, or is the first to show. The worst come first.
    findings: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    # Of the series that ran here and on `before`: those whose signatures differ, and the others.
    edited: list[str] = field(default_factory=list)
    identical: int = 0
    unsigned: int = 0
    # How many series have no pair with an earlier commit, and are not known to be identical.
    unpaired: int = 0
    failing: int = 0
    # By the base and the change: the series that it is of.
    code: dict[tuple[str, CodeChange], list[str]] = field(default_factory=dict)

    @property
    def tally(self) -> Counter[str]:
        return Counter(each.verdict for each in (*self.findings, *self.doubts))


def describe(contents: Contents) -> list[Commit]:
    """The oldest first."""
    timeline = contents.timeline
    ordered = sorted(contents.paged, key=timeline.ancestry.places.__getitem__)
    commits = {commit: Commit(commit, timeline.behind(commit)) for commit in ordered}
    for each in commits.values():
        if each.hash not in contents.places:
            each.after = contents.measured_from(each.hash)
        elif each.before:
            commits[each.before].after = each.hash
    for finding in contents.findings:
        for commit in filter(None, {finding.after, contents.measured_from(finding.after)}):
            commits[commit].findings.append(finding)
    for step in contents.steps:
        commits[step.after].doubts += [step] if step.verdict == Verdict.UNCONFIRMED else []
    for name in filter(contents.trends.get, contents.shown):
        levels = contents.trends[name].levels
        for commit, point in timeline.points[name].items():
            _count(commits[commit], point, point in levels and levels[point].root is point)
    for commit in contents.places:
        commits[commit].code = _code(commit, contents)
    return list(commits.values())


def write(site: Path, contents: Contents, commits: list[Commit]) -> None:
    (site / "commit").mkdir()
    for commit in commits:
        page = page_of(commit.hash)
        values = {"page": page, "contents": contents, "commit": commit, "by_reason": _by_reason}
        (site / page).write_text(templates.render("commit.html", **values), "utf-8")
    project = contents.history.project
    command = (
        "compare BASE HEAD" if project == "pytensor" else f"bisect BASE..HEAD --library {project}"
    )
    data = {
        "commits": [_on_axis(commit, contents) for commit in contents.places],
        "command": f"pytensor-bench {command}",
        "everything": "--affected" if project == "pytensor" else "",
        "isByLabel": contents.history.kind == "releases",
    }
    scripts.write(site / "data/commits.js", data)


def _count(commit: Commit, point: Point, starts_chain: bool) -> None:
    near = point.previous_ok
    if not point.is_ok:
        commit.failing += point.reading.outcome.status != "skipped"
    elif near:
        commit.unpaired += starts_chain
        if point.twin:
            commit.identical += 1
        elif point.signature and near.signature and near.commit == commit.before:
            commit.edited.append(point.series)
        else:
            commit.unsigned += 1


def _code(commit: str, contents: Contents) -> dict[tuple[str, CodeChange], list[str]]:
    found, timeline = defaultdict(list), contents.timeline
    for record in timeline.records[commit]:
        for base in filter(contents.places.__contains__, record.notes.code):
            for name in record.notes.code[base]:
                point = timeline.points.get(name, {}).get(commit)
                if point and point.record is record and (change := point.code_change(base)):
                    found[base, CodeChange("", change.differs, change.diff)].append(name)
    return dict(found)


def _by_reason(record: Record) -> dict[Any, list[str]]:
    readings = record.readings.items()
    return outcomes.by_reason({n: r.outcome for n, r in readings if r.outcome.status != "ok"})


def _on_axis(commit: str, contents: Contents) -> list[str | None]:
    """page.js names the columns."""
    label, subject = contents.history.label(commit), contents.history.subject(commit)
    return [
        commit[:12],
        None if label == commit[:8] else label,
        contents.date_of(commit).strftime("%Y-%m-%d"),
        subject[:_LONGEST_SUBJECT] if contents.history.kind == "commits" else "",
        contents.era_of(commit),
    ]
