"""What `watch` remembers beside the results: how its last run went, and the alerts it raised."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytensor_bench.store import formats
from pytensor_bench.system import storage
from pytensor_bench.system.redaction import in_markdown, redacted, without_addresses

_RECOVERED = re.compile(r"Recovered by (\S+)\.")


@dataclass
class Alert:
    title: str
    # In Markdown.
    body: str
    benchmarks: list[str]
    opened: str = ""
    closed: str | None = None
    why_closed: str | None = None
    # When its text was last written, and how often it has come back after closing.
    updated: str = ""
    times_reopened: int = 0
    # Once it has closed, the commits by which its series had recovered: hashes, or their labels.
    cures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.title, self.body = redacted(self.title), in_markdown(self.body)
        # Up to format 2, only the reason named one.
        if not self.cures and (named := _RECOVERED.fullmatch(self.why_closed or "")):
            self.cures = [named[1]]

    def joined(self, other: "Alert") -> "Alert":
        """Two workspaces' views of one commit. It opened when the first of them saw it."""
        newest = max(self.times_reopened, other.times_reopened)
        views = [each for each in (self, other) if each.times_reopened == newest]
        last = max(views, key=lambda a: (bool(a.closed), a.updated, repr(replace(a, opened=""))))
        return replace(last, opened=min(each.opened for each in views))


@dataclass
class WatchState:
    # When it last ran, at which commit, and why it could measure nothing, if so.
    ran: str | None = None
    tip: str | None = None
    failure: str | None = None
    # By the guilty commit.
    alerts: dict[str, Alert] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.failure = self.failure and without_addresses(self.failure)

    @classmethod
    def read(cls, path: Path) -> "WatchState":
        advice = "Restore it, or move it away to have the alerts raised anew."
        return formats.read(path, cls, advice) or cls()

    def write(self, path: Path) -> None:
        storage.update(path, json.dumps(formats.stored(self), indent=1))

    def joined(self, other: "WatchState") -> "WatchState":
        """The later run, with the alerts of both."""
        last = max(self, other, key=lambda each: (each.ran or "", repr((each.tip, each.failure))))
        alerts = {
            commit: self.alerts.get(commit, alert).joined(other.alerts.get(commit, alert))
            for commit, alert in sorted((self.alerts | other.alerts).items())
        }
        return replace(last, alerts=alerts)

    def update(
        self, due: Mapping[str, Alert], why_over: Callable[[str], str | None], now: str = ""
    ) -> tuple[list[str], list[str]]:
        """Open those that are due, and close the others if `why_over` has a reason.

        Return the commits opened, and those closed.
        """
        now = now or storage.now()
        was_open = {commit for commit, alert in self.alerts.items() if not alert.closed}
        for commit, alert in due.items():
            old = self.alerts.get(commit)
            alert.opened, alert.updated = old.opened if old and not old.closed else now, now
            alert.times_reopened = old.times_reopened + bool(old.closed) if old else 0
            self.alerts[commit] = alert
        over = {commit: why for commit in sorted(was_open - set(due)) if (why := why_over(commit))}
        for commit, why in over.items():
            self.alerts[commit] = replace(self.alerts[commit], closed=now, why_closed=why)
        return [commit for commit in due if commit not in was_open], list(over)


def folder_for(results: Path) -> Path:
    """Beside the results, since asv takes every JSON file among them for one of its own."""
    return results.with_name(f"{results.name}.watch")


def file_for(results: Path) -> Path:
    return folder_for(results) / "state.json"


def pages_for(results: Path) -> Path:
    return folder_for(results) / "explanations"
