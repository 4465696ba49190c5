"""Joining another folder's results into ours, series by series. A second time changes nothing."""

import itertools
import json
from pathlib import Path
from typing import Any

from pytensor_bench._store import machines, records, watch_state
from pytensor_bench._store.records import Notes, Record
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system import storage
from pytensor_bench._system.errors import BenchError

_WHOLE_ROW = ("params", "version", "started_at", "duration", "profile")
Document = dict[str, Any]


def merge(source: Path, target: Path) -> list[Path]:
    """Both are one history's results. Return the files that are damaged, and so left out."""
    damaged = []
    for facts_file in sorted(source.glob("*/machine.json")):
        machine = _machine(facts_file, target)
        for path in records.files_in(facts_file.parent):
            try:
                _merge_file(path, target / machine / path.name, machine)
            except records.DAMAGE:
                damaged.append(path)
    if (source / "benchmarks.json").exists():
        lists = (_load(folder / "benchmarks.json") for folder in (target, source))
        _write_if_changed(target / "benchmarks.json", next(lists) | next(lists))
    for page in watch_state.pages_for(source).glob("*.html"):
        if not (watch_state.pages_for(target) / page.name).exists():
            storage.write_atomically(
                watch_state.pages_for(target) / page.name, page.read_text("utf-8")
            )
    theirs, ours = (WatchState.read(watch_state.file_for(folder)) for folder in (source, target))
    if (state := ours.joined(theirs)) != ours:
        state.write(watch_state.file_for(target))
    return damaged


def _machine(facts_file: Path, target: Path) -> str:
    """Runners of one name can differ in hardware, and their raw times must stay apart."""
    facts = _load(facts_file)
    name = machines.name_for(facts_file.parent.name, facts, target)
    _write_if_changed(target / name / "machine.json", facts | {"machine": name})
    return name


def _merge_file(path: Path, destination: Path, machine: str) -> None:
    content = path.read_bytes()
    if destination.exists() and destination.read_bytes() == content:
        return
    theirs = json.loads(content)
    theirs["params"]["machine"] = machine
    other = Record.of(theirs, path)
    records.set_aside_if_damaged(destination)
    if not destination.exists():
        other.notes.write(theirs, destination)
        return
    ours = json.loads(destination.read_bytes())
    own, before = Record.of(ours, destination), json.dumps(ours)
    for benchmark in theirs["results"]:
        taken = _merge_row(benchmark, ours, own, theirs, other)
        own.notes.outcomes |= {n: other.readings[n].outcome for n in taken if n in other.readings}
    _merge_notes(own.notes, other.notes)
    if json.dumps(own.notes.added_to(ours)) != before:
        own.notes.write(ours, destination)


def _merge_row(
    benchmark: str, ours: Document, own: Record, theirs: Document, other: Record
) -> list[str]:
    """Return the series that were taken from theirs."""
    columns = ours["result_columns"]
    new = dict(zip(theirs["result_columns"], theirs["results"][benchmark], strict=False))
    old = dict(zip(columns, ours["results"].get(benchmark, ()), strict=False))
    names = records.series_of(benchmark, new["params"])
    is_newer = (new.get("started_at") or 0) > (old.get("started_at") or 0)
    if (old.get("version"), old.get("params")) != (new["version"], new["params"]):
        if old and not is_newer:
            return []
        for name in records.series_of(benchmark, old["params"]) if old else ():
            own.notes.outcomes.pop(name, None)
        ours["results"][benchmark] = [new.get(column) for column in columns]
        return names

    def trust(record: Record, name: str) -> int:
        return record.readings[name].outcome.trust if name in record.readings else -1

    # A tie goes to what is there, so that the order of repeated merges can't matter.
    better = [trust(other, name) > trust(own, name) for name in names]
    if any(better):
        for column in set(columns) - set(_WHOLE_ROW):
            cells = zip(
                *(row.get(column) or [None] * len(names) for row in (old, new)), strict=True
            )
            merged = [pair[is_better] for pair, is_better in zip(cells, better, strict=True)]
            old[column] = merged if any(cell is not None for cell in merged) else None
        old["started_at"] = (new if is_newer else old).get("started_at")
        ours["results"][benchmark] = [old.get(column) for column in columns]
    return list(itertools.compress(names, better))


def _merge_notes(ours: Notes, theirs: Notes) -> None:
    ours.era = ours.era or theirs.era
    ours.is_watched |= theirs.is_watched
    ours.measured = max(filter(None, (ours.measured, theirs.measured)), default=None)
    for name in ("versions", "costs", "standings"):
        for key, value in getattr(theirs, name).items():
            getattr(ours, name).setdefault(key, value)
    for base, by_series in theirs.causes.items():
        for name, causes in by_series.items():
            if name not in ours.causes.get(base, {}):
                ours.add_search(base, name, theirs.searches[base][name], causes)
    for base, paired in theirs.pairs.items():
        for name, pairs in paired.items():
            # Both may go on from the same stored pairs, so adding them up would count those twice.
            known = ours.pairs.setdefault(base, {}).setdefault(name, pairs)
            if len(pairs.log_ratios) > len(known.log_ratios):
                ours.pairs[base][name] = pairs


def _load(path: Path) -> Document:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise BenchError(f"{path} is damaged. Restore it, or delete it and run again.") from None


def _write_if_changed(path: Path, document: Document) -> None:
    if _load(path) != document:
        storage.write_atomically(path, json.dumps(document, indent=4, sort_keys=True))
