"""What `pytensor-bench bisect` says. Its Markdown is a bug report."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.explain.reproduction import Reproduction
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import badness
from pytensor_bench.plans.bisect import Bisection
from pytensor_bench.reports import bug_report, explanation
from pytensor_bench.reports.comparison import exactly
from pytensor_bench.reports.document import Block, Bullets, Code, Heading, Link, Report, Table
from pytensor_bench.revisions.history import History
from pytensor_bench.system.units import change

_MOST_CANDIDATES = 30
Found = tuple[str, Finding]


def report(
    history: History,
    traced: Sequence[Bisection],
    explained: Mapping[tuple[str, str], Evidence],
    options: Sequence[str],
    reproductions: Mapping[tuple[str, str], Reproduction] | None = None,
) -> Report:
    """`explained` and `reproductions` are by the commits on each side of a cause."""
    found = [(each.series.name, cause) for each in traced for cause in each.causes]
    groups: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for name, cause in sorted(found, key=lambda pair: pair[1].badness):
        groups[cause.before, cause.after].append((name, cause))
    wholes = sorted(traced, key=lambda each: badness(each.whole.verdict, each.whole.ratio))
    ends = [
        [row.verdict, name, change(row.ratio, row.interval), row.reason or ""]
        for name, row in ((each.series.name, each.whole) for each in wholes)
    ]
    opening: list[Block] = [Table(["the ends", "benchmark", "ratio (interval)", "note"], ends)]
    if not groups:
        opening.append("The ends are not shown to differ, so no commit is named.")
    terminal, markdown = list(opening), list(opening)
    for key, group in groups.items():
        terminal += section(history, group, options)
        markdown += section(history, group, bug_report.portable(options))
        if history.kind == "commits" and group[0][1].kind != "era":
            markdown.append("Run that in a clone of PyTensor that has both commits.")
        markdown += bug_report.blocks(group[0][0], (reproductions or {}).get(key))
        markdown += explanation.details(explained[key]) if key in explained else []
    data = {
        "changes": [_data(history, *pair) for group in groups.values() for pair in group],
        "ends": [{"benchmark": each.series.name, **vars(each.whole)} for each in traced],
    }
    return Report(terminal, markdown, data)


def section(history: History, group: Sequence[Found], options: Sequence[str]) -> list[Block]:
    """The series, worst first, that changed between the same two commits."""
    name, cause = group[0]
    rows = [[c.verdict, series, change(c.ratio, c.interval), _note(c)] for series, c in group]
    blocks: list[Block] = [Heading(headline(history, cause)), *_commits(history, cause)]
    if cause.across_eras and cause.kind != "era":
        blocks.append("The dependencies changed here too, so the cause may be either.")
    blocks.append(Table(["verdict", "benchmark", "ratio (interval)", "note"], rows))
    if explained := next((pair for pair in group if pair[1].leads), None):
        blocks += [f"What differs, for {explained[0]}:", Bullets(explained[1].leads)]
    if cause.kind != "era":
        blocks += [
            "To repeat it:",
            Code(command_for(history, "compare", cause, name, [*options, "--fresh"])),
        ]
    return blocks


def command_for(
    history: History, verb: str, cause: Finding, series: str, options: Sequence[str] = ()
) -> str:
    """A library's releases have only `bisect`, which does the work of the other two as well."""
    ends = [history.name(commit) for commit in (cause.before, cause.after)]
    if history.project != "pytensor":
        verb, options = "bisect", ["--library", history.project, *options]
    ends = ["..".join(ends)] if verb == "bisect" else ends
    return shlex.join(["pytensor-bench", verb, *ends, *options, *exactly(series)])


def headline(history: History, cause: Finding) -> str:
    word = cause.verdict.capitalize()
    before, after = history.label(cause.before), history.label(cause.after)
    if cause.kind == "era" and cause.before != cause.after:
        return f"{word} from {before} to {after}, where PyMC had to change too: no commit is blamed"
    if cause.kind == "era":
        return f"{word} from a change of dependencies at {after}, and not from a commit"
    if cause.kind == "drift":
        return f"{word} by a gradual drift from {before} to {after}: no one commit accounts for it"
    if len(cause.commits) > 1:
        return f"{word} since one of {len(cause.commits)} commits after {before}, up to {after}"
    return f"{word} since {after}: {history.subject(cause.after)}"


def _note(cause: Finding) -> str:
    return cause.reason or (f"{cause.share:.0%} of the range's change" if cause.share else "")


def _commits(history: History, cause: Finding) -> list[Block]:
    if len(cause.commits) > 1:
        rows = [
            [history.label(commit), history.subject(commit), history.author(commit) or ""]
            for commit in cause.commits[:_MOST_CANDIDATES]
        ]
        why = f"Only the last can be measured against {history.label(cause.before)}."
        return [why, Table(["commit", "subject", "author"], rows)]
    blocks: list[Block] = []
    for commit in cause.commits:
        if author := history.author(commit):
            blocks.append(f"Commit {commit}, by {author}.")
        if address := history.address(commit):
            blocks.append(Link(address))
    return blocks


def _data(history: History, name: str, cause: Finding) -> dict[str, Any]:
    return {
        "benchmark": name,
        **{key: value for key, value in cause.stored().items() if key != "page"},
        "subjects": [history.subject(commit) for commit in cause.commits],
        "authors": [history.author(commit) for commit in cause.commits],
        "links": [history.address(commit) for commit in cause.commits],
    }
