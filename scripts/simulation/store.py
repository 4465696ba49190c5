"""A result store that keeps its files' contents in memory."""

import contextlib
import copy
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.store import listing
from pytensor_bench.store.copies import copied
from pytensor_bench.store.merged_file import merged, text_of
from pytensor_bench.store.records import Notes, Record, notes_after_measuring
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.versions import Versions
from pytensor_bench.store.watch_state import WatchState

_COLUMNS = ["result", "params", "version", "started_at"]


class MemoryStore(ResultStore):
    def __init__(self) -> None:
        # A file is replaced and never changed, so copies of the store can share it.
        self.files: dict[Path, tuple[dict[str, Any], Record]] = {}
        self.benchmarks: listing.Benchmarks = {}
        self.state, self.known = WatchState(), Versions()

    def copy(self) -> "MemoryStore":
        other = copy.copy(self)
        other.files = dict(self.files)
        return other

    def add(
        self,
        machine: str,
        commit: str,
        values: Mapping[Series, tuple[Outcome, float]],
        now: int,
        era: str | None = "the era",
    ) -> None:
        """As asv's runner does."""
        path = Path(machine, commit)
        before = self.files[path][0] if path in self.files else None
        rows = {
            series.name: [[value if outcome.status == "ok" else None], [], series.version, now]
            for series, (outcome, value) in values.items()
        }
        document: dict[str, Any] = {"commit_hash": commit, "params": {"machine": machine}}
        document |= {
            "result_columns": _COLUMNS,
            "results": (before or {}).get("results", {}) | rows,
        }
        new = Notes(era, outcomes={s.name: outcome for s, (outcome, _) in values.items()})
        self._write(path, notes_after_measuring(before, document, new, path).added_to(document))

    def list_benchmarks(self, listed: list[Series], now: str) -> None:
        old = listing.versions_in(self.benchmarks)
        self.known = self.known.after(old, {each.name: each.version for each in listed}, now)
        self.benchmarks = {
            s.name: listing.with_role({"version": s.version, "unit": s.unit, "params": []}, s)
            for s in listed
        }

    def merge(self, source: "MemoryStore") -> None:
        self.known, self.state = self.known.joined(source.known), self.state.joined(source.state)
        self.benchmarks = listing.merged(self.benchmarks, source.benchmarks, self.known)
        for path, theirs in source.files.items():
            ours = self.files.setdefault(path, theirs)
            if ours is not theirs and text_of(ours[0]) != text_of(theirs[0]):
                self._write(path, merged(ours[0], theirs[0], self.known, path))

    def versions(self) -> Versions:
        return self.known

    def records(self) -> list[Record]:
        return [record for _, record in self.files.values()]

    def series(self) -> dict[str, Series]:
        return listing.series_in(self.benchmarks)

    @contextlib.contextmanager
    def editing(self, record: Record) -> Iterator[Notes]:
        document = self.files[record.path][0]
        notes = Notes.of(document, record.path)
        yield notes
        self._write(record.path, notes.added_to(document))

    def record_on(self, machine: Mapping[str, str], other: Record) -> Record:
        path = Path(machine["machine"], other.commit)
        if path not in self.files:
            self.add(machine["machine"], other.commit, {}, 0)
        return self.files[path][1]

    def copy_results(self, source: Record, names: Collection[str], commit: str, date: int) -> None:
        path = Path(source.machine, commit)
        new = copied(self.files[source.path][0], source, names, commit, date)
        is_there = path in self.files
        self._write(path, merged(self.files[path][0], new, self.known, path) if is_there else new)

    def watch_state(self) -> WatchState:
        return replace(self.state, alerts=dict(self.state.alerts))

    def save_watch_state(self, state: WatchState) -> None:
        self.state = state

    def _write(self, path: Path, document: dict[str, Any]) -> None:
        self.files[path] = document, Record.of(document, path)
