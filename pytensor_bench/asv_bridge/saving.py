"""Saving asv's results atomically, and with our notes on them."""

import json
import tempfile
from pathlib import Path
from typing import Any

from asv import util
from asv.results import Results

from pytensor_bench.store import formats, listing, machines
from pytensor_bench.store.records import Notes, notes_after_measuring, set_aside_if_damaged
from pytensor_bench.system import storage

_save, _load, _write_json = Results.save, Results.load_data, util.write_json


def make_lists_atomic() -> None:
    """asv would leave its lists of benchmarks and machines empty if it were killed writing them."""

    def write_json(path: Any, data: Any, api_version: Any = None, compact: bool = False) -> None:
        if Path(path).name == listing.FILE:
            listing.write(Path(path).parent, dict(data))
        elif Path(path).name == machines.FILE:
            machines.write(Path(path).parent, data)
        else:
            _write_json(path, data, api_version, compact)

    util.write_json = write_json


def load(results: Any, results_dir: str) -> None:
    set_aside_if_damaged(Path(results_dir, results._filename))
    _load(results, results_dir)


def load_and_keep_saving(results: Any, results_dir: str) -> None:
    """asv loads only what it means to save, and would save only after the last benchmark."""
    load(results, results_dir)
    add_result = results.add_result

    def add_and_save(*arguments: Any, **options: Any) -> None:
        add_result(*arguments, **options)
        save(results, results_dir)

    results.add_result = add_and_save


def save(results: Any, results_dir: str) -> None:
    path = Path(results_dir, results._filename)
    with tempfile.TemporaryDirectory() as scratch:
        _save(results, scratch)
        document = json.loads(Path(scratch, results._filename).read_bytes())
    set_aside_if_damaged(path)
    before = formats.load(path) if path.exists() else None
    new = getattr(results, "unsaved", {}).pop(results.commit_hash, Notes())
    new.measured = storage.now() if new.outcomes else None
    # asv leaves out the keys that it does not know.
    notes_after_measuring(before, document, new, path).write((before or {}) | document, path)
