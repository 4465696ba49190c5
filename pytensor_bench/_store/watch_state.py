"""What `watch` remembers beside the results: how its last run went, and the alerts it raised."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pytensor_bench._store import formats
from pytensor_bench._system import storage

FORMAT = 1


@dataclass
class Alert:
    title: str
    # In Markdown.
    body: str
    benchmarks: list[str]
    opened: str = ""
    closed: str | None = None
    why_closed: str | None = None


@dataclass
class WatchState:
    # When it last ran, at which commit, and why it could measure nothing, if so.
    ran: str | None = None
    tip: str | None = None
    failure: str | None = None
    # By the guilty commit.
    alerts: dict[str, Alert] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "WatchState":
        advice = "Restore it, or move it away to have the alerts raised anew."
        return formats.read(path, cls, FORMAT, advice) or cls()

    def write(self, path: Path) -> None:
        storage.write_atomically(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1))

    def update(
        self, due: Mapping[str, Alert], why_over: Callable[[str], str | None], now: str = ""
    ) -> tuple[list[str], list[str]]:
        """Open those that are due, and close the others if `why_over` has a reason.

        Return the commits opened, and those closed.
        """
        now = now or storage.now()
        was_open = {commit for commit, alert in self.alerts.items() if not alert.closed}
        for commit, alert in due.items():
            alert.opened = self.alerts[commit].opened if commit in was_open else now
            self.alerts[commit] = alert
        over = {commit: why for commit in sorted(was_open - set(due)) if (why := why_over(commit))}
        for commit, why in over.items():
            self.alerts[commit].closed, self.alerts[commit].why_closed = now, why
        return [commit for commit in due if commit not in was_open], list(over)


def folder_for(results: Path) -> Path:
    """Beside the results, since asv takes every JSON file among them for one of its own."""
    return results.with_name(f"{results.name}.watch")


def file_for(results: Path) -> Path:
    return folder_for(results) / "state.json"


def pages_for(results: Path) -> Path:
    return folder_for(results) / "explanations"
