"""The stored results of one history, as the jobs read and add to them."""

import contextlib
import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from pytensor_bench.model.series import Series
from pytensor_bench.store import copies, formats, listing, records, versions, watch_state
from pytensor_bench.store.records import Notes, Record
from pytensor_bench.store.versions import Versions
from pytensor_bench.store.watch_state import WatchState
from pytensor_bench.system.storage import write_atomically


class ResultStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._parsed: dict[Path, tuple[tuple[int, int, int], Record]] = {}

    def records(self) -> list[Record]:
        """As they are now. Nothing may change them: `editing` hands out a copy."""
        return records.read_with_damaged(self.folder, self._read)[0]

    def series(self) -> dict[str, Series]:
        """The current version of each, by name."""
        has_list = (self.folder / listing.FILE).exists()
        return listing.series_in(listing.read(self.folder)) if has_list else {}

    def versions(self) -> Versions:
        return Versions.read(versions.file_for(self.folder))

    @contextlib.contextmanager
    def editing(self, record: Record) -> Iterator[Notes]:
        stored = Record.read(record.path)
        yield stored.notes
        stored.save_notes()
        self._parsed.pop(record.path, None)

    def lower_thresholds(self, commits: Collection[str], wanted: Mapping[str, float]) -> None:
        """By series. The site judges by the stored ones, and so shows what a command has found."""

        def too_high(notes: Notes) -> list[tuple[str, str]]:
            sets = ((base, n, p) for base, own in notes.pairs.items() for n, p in own.items())
            return [(b, n) for b, n, pairs in sets if pairs.threshold > wanted.get(n, math.inf)]

        for record in self.records():
            if record.commit in commits and too_high(record.notes):
                with self.editing(record) as notes:
                    for base, name in too_high(notes):
                        notes.pairs[base][name].threshold = wanted[name]

    def record_on(self, machine: Mapping[str, str], other: Record) -> Record:
        """That machine's record of the same commit. If it has none, an empty one is made."""
        path = self.folder / machine["machine"] / other.path.name
        records.set_aside_if_damaged(path)
        if not path.exists():
            document = formats.load(other.path)
            document |= {
                "params": document["params"] | dict(machine),
                "results": {},
                "durations": {},
            }
            Notes(other.notes.era).write(document, path)
        return self._read(path)

    def copy_results(self, source: Record, names: Collection[str], commit: str, date: int) -> None:
        copies.copy(source, names, commit, date, self.versions())

    def watch_state(self) -> WatchState:
        return WatchState.read(watch_state.file_for(self.folder))

    def save_watch_state(self, state: WatchState) -> None:
        state.write(watch_state.file_for(self.folder))

    def save_page(self, name: str, page: str) -> None:
        write_atomically(watch_state.pages_for(self.folder) / name, page)

    def _read(self, path: Path) -> Record:
        """A job reads the results after each of its steps, and few files change between two."""
        status = path.stat()
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if path not in self._parsed or self._parsed[path][0] != stamp:
            self._parsed[path] = stamp, Record.read(path)
        return self._parsed[path][1]
