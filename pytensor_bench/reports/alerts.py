"""An alert's text, and what `pytensor-bench watch` says at the end."""

from collections.abc import Sequence
from dataclasses import asdict

from pytensor_bench._analysis.blame import Entry
from pytensor_bench._revisions.history import History
from pytensor_bench._store.watch_state import Alert, WatchState
from pytensor_bench._system import console
from pytensor_bench._system.units import count
from pytensor_bench.reports import bisection
from pytensor_bench.reports.document import Block, Code, Folded, Report, Table, as_markdown

# GitHub takes 256 characters.
_LONGEST_TITLE = 200


def alert(history: History, entries: Sequence[Entry], options: Sequence[str]) -> Alert:
    """The entries, worst first, are those that one commit is guilty of."""
    cause = entries[0].cause
    blocks = bisection.section(history, [(each.series, each.cause) for each in entries], options)
    if any(each.cause.verdict == "slower" for each in entries):
        entry = f'[[accepted]]\ncommit = "{history.name(cause.after)}"\nreason = "..."'
        blocks.append(Folded("To accept the slowdown, add to accepted.toml", [Code(entry, "toml")]))
    title = console.printable(bisection.headline(history, cause))[:_LONGEST_TITLE]
    return Alert(title, as_markdown(blocks), [each.series for each in entries])


def report(state: WatchState, opened: Sequence[str], closed: Sequence[str]) -> Report:
    standing = [commit for commit, each in state.alerts.items() if not each.closed]
    rows = [
        [word, state.alerts[commit].title, state.alerts[commit].why_closed or _names(state, commit)]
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


def _names(state: WatchState, commit: str) -> str:
    first, *others = state.alerts[commit].benchmarks
    return first + (f" and {len(others)} more" if others else "")
