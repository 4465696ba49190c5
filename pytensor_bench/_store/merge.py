"""Joining another folder's results into ours. The order does not matter, and nor do repeats."""

import json
from pathlib import Path

from pytensor_bench._store import listing, machines, records, versions, watch_state
from pytensor_bench._store.merged_file import Document, merged, text_of
from pytensor_bench._store.records import Record
from pytensor_bench._store.versions import Versions
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system import storage
from pytensor_bench._system.errors import BenchError


def merge(source: Path, target: Path) -> list[Path]:
    """Both are one history's results. Return the files that are damaged, and so left out."""
    damaged = []
    known = _merge_versions(source, target)
    for facts_file in sorted(source.glob(f"*/{machines.FILE}")):
        machine = _merge_machine(facts_file, target)
        for path in records.files_in(facts_file.parent):
            try:
                _merge_file(path, target / machine / path.name, known)
            except records.DAMAGE:
                damaged.append(path)
    _merge_listing(source, target, known)
    _merge_state(source, target)
    _merge_pages(source, target)
    return damaged


def in_fixed_order(sources: list[Path]) -> list[Path]:
    """The first hardware to arrive keeps a machine's plain name, whatever order was given."""
    return sorted(
        sources, key=lambda s: sorted(p.read_bytes() for p in s.glob(f"*/{machines.FILE}"))
    )


def _merge_versions(source: Path, target: Path) -> Versions:
    ours, theirs = (Versions.read(versions.file_for(folder)) for folder in (target, source))
    if (known := ours.joined(theirs)) != ours:
        known.write(versions.file_for(target))
    return known


def _merge_machine(facts_file: Path, target: Path) -> str:
    try:
        facts = dict(json.loads(facts_file.read_bytes()))
    except records.DAMAGE:
        raise BenchError(f"{facts_file} is damaged. Restore it, or delete it.") from None
    name = machines.name_for(facts_file.parent.name, facts, target)
    if not (target / name / machines.FILE).exists():
        machines.write(target / name, facts | {"machine": name})
    return name


def _merge_file(path: Path, destination: Path, known: Versions) -> None:
    content = path.read_bytes()
    if destination.exists() and destination.read_bytes() == content:
        return
    theirs: Document = json.loads(content)
    Record.of(theirs, path)
    theirs["params"]["machine"] = destination.parent.name
    records.set_aside_if_damaged(destination)
    ours = json.loads(destination.read_bytes()) if destination.exists() else None
    before, text = text_of(ours), text_of(theirs)
    if ours and text != before:
        text = text_of(merged(ours, theirs, known, path))
    if text != before:
        storage.write_atomically(destination, text)


def _merge_listing(source: Path, target: Path, known: Versions) -> None:
    if (source / listing.FILE).exists():
        ours = listing.read(target) if (target / listing.FILE).exists() else None
        if (benchmarks := listing.merged(ours or {}, listing.read(source), known)) != ours:
            listing.save(target, benchmarks)


def _merge_state(source: Path, target: Path) -> None:
    ours, theirs = (WatchState.read(watch_state.file_for(folder)) for folder in (target, source))
    if (state := ours.joined(theirs)) != ours:
        state.write(watch_state.file_for(target))


def _merge_pages(source: Path, target: Path) -> None:
    for page in watch_state.pages_for(source).glob("*.html"):
        ours, content = watch_state.pages_for(target) / page.name, page.read_bytes()
        if not ours.exists() or ours.read_bytes() < content:
            storage.write_atomically(ours, content.decode(errors="replace"))
