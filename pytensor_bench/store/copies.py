"""The results of one commit, stored for another on which the same series run identical code."""

import json
import math
from collections.abc import Collection
from typing import Any

from pytensor_bench.store import formats, records
from pytensor_bench.store.formats import Document
from pytensor_bench.store.merged_file import WHOLE_ROW, merged
from pytensor_bench.store.records import Notes, Record
from pytensor_bench.store.versions import Versions
from pytensor_bench.system import storage


def copy(source: Record, names: Collection[str], commit: str, date: int, known: Versions) -> None:
    """Into the commit's file on the same machine. What has been measured there stays."""
    path = source.path.with_name(commit[:8] + source.path.name[8:])
    new = copied(formats.load(source.path), source, names, commit, date)
    records.set_aside_if_damaged(path)
    if path.exists():
        new = merged(formats.load(path), new, known, path)
    storage.write_atomically(path, json.dumps(new))


def copied(
    document: Document, source: Record, names: Collection[str], commit: str, date: int
) -> Document:
    """The source's file as that commit's, with only those series."""
    own = {"commit_hash": commit, "date": date, "durations": {}, "results": _rows(document, names)}
    return _notes(source, names).added_to(document | own)


def _rows(document: Document, names: Collection[str]) -> dict[str, list[Any]]:
    found = {}
    for benchmark, row in document["results"].items():
        columns = dict(zip(document["result_columns"], row, strict=False))
        wanted = [name in names for name in records.series_of(benchmark, columns["params"])]
        for column, cells in columns.items():
            if cells and column not in WHOLE_ROW:
                # As asv marks the parameters that were not selected.
                blank = math.nan if column == "result" else None
                columns[column] = [c if w else blank for c, w in zip(cells, wanted, strict=True)]
        if any(wanted):
            found[benchmark] = list(columns.values())
    return found


def _notes(source: Record, names: Collection[str]) -> Notes:
    notes = Notes(source.notes.era, source.notes.versions, measured=source.notes.measured)
    notes.outcomes = {name: source.readings[name].outcome for name in names}
    notes.copied = {name: source.notes.copied.get(name, source.commit) for name in names}
    return notes
