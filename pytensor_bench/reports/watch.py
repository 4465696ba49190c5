"""An alert's text, and what `pytensor-bench watch` says at the end."""

from collections.abc import Sequence
from dataclasses import asdict

from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.reports import bisection
from pytensor_bench.reports.document import Block, Code, Folded, Report, Table, as_markdown
from pytensor_bench.revisions.history import History
from pytensor_bench.store.watch_state import Alert, WatchState
from pytensor_bench.system import console
from pytensor_bench.system.units import count, first_of

# GitHub takes 256 characters.
_LONGEST_TITLE = 200


def alert(history: History, findings: Sequence[Finding], options: Sequence[str]) -> Alert:
    """The findings, worst first, are those that one commit is guilty of."""
    cause = findings[0]
    blocks = bisection.section(history, [(each.series, each) for each in findings], options)
    if any(each.verdict == Verdict.SLOWER for each in findings):
        entry = f'[[accepted]]\ncommit = "{history.name(cause.after)}"\nreason = "..."'
        blocks.append(Folded("To accept the slowdown, add to accepted.toml", [Code(entry, "toml")]))
    title = console.printable(bisection.headline(history, cause))[:_LONGEST_TITLE]
    return Alert(title, as_markdown(blocks), [each.series for each in findings])


def report(state: WatchState, opened: Sequence[str], closed: Sequence[str]) -> Report:
    standing = [commit for commit, each in state.alerts.items() if not each.closed]
    rows = [
        [
            word,
            state.alerts[commit].title,
            state.alerts[commit].why_closed or first_of(state.alerts[commit].benchmarks),
        ]
        for word, commits in (
            ("opened", opened),
            ("closed", closed),
            ("still open", [commit for commit in standing if commit not in opened]),
        )
        for commit in commits
    ]
    blocks: list[Block] = [Table(["alert", "change", "note"], rows)] if rows else []
    if state.failure:
        blocks.insert(0, f"The watch has failed. {state.failure}")
    blocks.append(
        f"{count(len(opened), 'alert')} opened, {len(closed)} closed, {len(standing)} open."
    )
    data = {
        "tip": state.tip,
        "failure": state.failure,
        "opened": list(opened),
        "closed": list(closed),
        "alerts": [{"commit": commit, **asdict(each)} for commit, each in state.alerts.items()],
    }
    return Report(blocks, blocks, data)
