"""The confirmed changes, grouped by the commit, or the stretch of commits, that brought them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pytensor_bench._analysis.changes import WORST_FIRST, Change
from pytensor_bench._model.finding import Finding


@dataclass(frozen=True)
class Entry:
    series: str
    # Until a search has narrowed it, its ends are only the measured commits.
    cause: Finding
    # The commit at which it was seen to be over.
    undone_at: str | None

    @property
    def is_bad(self) -> bool:
        return self.cause.verdict in ("broken", "slower")

    @property
    def badness(self) -> tuple[bool, int, float]:
        is_news = self.is_bad and not self.undone_at
        size = abs(math.log(self.cause.ratio or 1))
        return not is_news, WORST_FIRST.index(self.cause.verdict), -size


@dataclass
class Group:
    before: str
    after: str
    # Worst first.
    entries: list[Entry] = field(default_factory=list)

    @property
    def present(self) -> list[Entry]:
        """What is still slower or broken."""
        return [entry for entry in self.entries if entry.is_bad and not entry.undone_at]


def groups(changes: Iterable[Change]) -> list[Group]:
    """Worst first."""
    entries = [entry for change in changes for entry in _entries(change)]
    found: dict[tuple[str, str], Group] = {}
    for entry in sorted(entries, key=lambda entry: entry.badness):
        ends = entry.cause.before, entry.cause.after
        found.setdefault(ends, Group(*ends)).entries.append(entry)
    return list(found.values())


def _entries(change: Change) -> Iterator[Entry]:
    if change.kind == "unconfirmed":
        return
    undone_at = change.undone_at.commit if change.undone_at else None
    for cause in change.causes or ():
        # A step against the whole change has been made up for by its end.
        is_outweighed = cause.verdict != change.kind
        yield Entry(change.series, cause, change.head.commit if is_outweighed else undone_at)
    if change.causes is None:
        failed = change.head if change.kind == "broken" else change.base
        cause = Finding(
            "drift" if change.is_gradual else "step",
            change.kind,
            change.base.commit,
            change.head.commit,
            ratio=change.ratio,
            interval=change.verdict.interval if change.verdict else None,
            reason=failed.reading.outcome.reason,
            across_eras=change.across_eras,
        )
        yield Entry(change.series, cause, undone_at)
