"""Joining another folder's results into ours. The order does not matter, and nor do repeats."""

from collections.abc import Callable
from pathlib import Path

from pytensor_bench.store import formats, listing, machines, records, versions, watch_state
from pytensor_bench.store.formats import DamagedError, Document
from pytensor_bench.store.merged_file import merged, text_of
from pytensor_bench.store.records import Record
from pytensor_bench.store.versions import Versions
from pytensor_bench.store.watch_state import WatchState
from pytensor_bench.system import storage

_NEWEST = f'"format": {formats.FORMAT},'.encode()


def merge(source: Path, target: Path) -> list[Path]:
    """Both are one history's results. Return the files that are damaged, and so left out."""
    damaged = _damaged_lists(source)
    known = Versions.read(versions.file_for(target))
    if versions.file_for(source) not in damaged:
        known = _merge_versions(source, target, known)
    for folder in sorted(source.glob("*/")):
        facts_file = folder / machines.FILE
        is_described = facts_file.exists() and facts_file not in damaged
        facts = formats.load(facts_file) if is_described else None
        machine = None if facts is None else _merge_machine(folder.name, facts, target)
        for path in records.files_in(folder):
            try:
                # Each results file says what its machine.json does.
                machine = machine or _merge_machine(folder.name, _facts_in(path), target)
                _merge_file(path, target / machine / path.name, known)
            except DamagedError:
                damaged.append(path)
    if source / listing.FILE not in damaged:
        _merge_listing(source, target, known)
    if watch_state.file_for(source) not in damaged:
        _merge_state(source, target)
    _merge_pages(source, target)
    return damaged


def damaged_in(results: Path) -> list[Path]:
    files = (path for folder in sorted(results.glob("*/")) for path in records.files_in(folder))
    return [*_damaged_lists(results), *(path for path in files if _is_damaged(path, Record.read))]


def in_fixed_order(sources: list[Path]) -> list[Path]:
    """The first hardware to arrive keeps a machine's plain name, whatever order was given."""
    return sorted(
        sources, key=lambda s: sorted(p.read_bytes() for p in s.glob(f"*/{machines.FILE}"))
    )


def _damaged_lists(results: Path) -> list[Path]:
    """Of the files that hold no results."""
    readers: dict[Path, Callable[[Path], object]] = {
        results / listing.FILE: lambda _: listing.read(results),
        versions.file_for(results): Versions.read,
        watch_state.file_for(results): WatchState.read,
        **dict.fromkeys(sorted(results.glob(f"*/{machines.FILE}")), formats.load),
    }
    return [path for path, read in readers.items() if path.exists() and _is_damaged(path, read)]


def _is_damaged(path: Path, read: Callable[[Path], object]) -> bool:
    try:
        read(path)
    except DamagedError:
        return True
    return False


def _facts_in(path: Path) -> Document:
    return machines.hardware_in(_upgraded(path)["params"])


def _upgraded(path: Path) -> Document:
    """A results file in the newest format."""
    document = formats.load(path)
    return Record.of(document, path).notes.added_to(document)


def _merge_versions(source: Path, target: Path, ours: Versions) -> Versions:
    if (known := ours.joined(Versions.read(versions.file_for(source)))) != ours:
        known.write(versions.file_for(target))
    return known


def _merge_machine(name: str, facts: Document, target: Path) -> str:
    name = machines.name_for(name, facts, target)
    if not (target / name / machines.FILE).exists():
        machines.write(target / name, facts | {"machine": name})
    return name


def _merge_file(path: Path, destination: Path, known: Versions) -> None:
    content = path.read_bytes()
    # Nearly all of a branch's files are the same as ours, and need no parsing.
    if _NEWEST in content and destination.exists() and destination.read_bytes() == content:
        return
    theirs = _upgraded(path)
    theirs["params"]["machine"] = destination.parent.name
    text = text_of(theirs)
    records.set_aside_if_damaged(destination)
    if destination.exists() and text_of(ours := _upgraded(destination)) != text:
        text = text_of(merged(ours, theirs, known, path))
    storage.update(destination, text)


def _merge_listing(source: Path, target: Path, known: Versions) -> None:
    if (source / listing.FILE).exists():
        ours = listing.read(target) if (target / listing.FILE).exists() else None
        if (benchmarks := listing.merged(ours or {}, listing.read(source), known)) != ours:
            listing.save(target, benchmarks)


def _merge_state(source: Path, target: Path) -> None:
    ours, theirs = (WatchState.read(watch_state.file_for(folder)) for folder in (target, source))
    # Even an equal one is written, since reading has upgraded it.
    if (state := ours.joined(theirs)) != WatchState():
        state.write(watch_state.file_for(target))


def _merge_pages(source: Path, target: Path) -> None:
    for page in watch_state.pages_for(source).glob("*.html"):
        ours, content = watch_state.pages_for(target) / page.name, page.read_bytes()
        if not ours.exists() or ours.read_bytes() < content:
            storage.write_atomically(ours, content.decode(errors="replace"))
