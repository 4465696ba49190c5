"""Saving asv's results atomically, and with our notes on them."""

import json
import tempfile
from pathlib import Path
from typing import Any

from asv import util
from asv.results import Results

from pytensor_bench._store.records import Notes, set_aside_if_damaged, values_in
from pytensor_bench._system import storage

_save, _load, _write_json = Results.save, Results.load_data, util.write_json


def make_lists_atomic() -> None:
    """asv would leave its lists of benchmarks and machines empty if it were killed writing them."""

    def write_json(path: Any, data: Any, api_version: Any = None, compact: bool = False) -> None:
        if Path(path).name not in ("benchmarks.json", "machine.json"):
            return _write_json(path, data, api_version, compact)
        document = dict(data) | ({"version": api_version} if api_version else {})
        storage.write_atomically(Path(path), json.dumps(document, indent=4, sort_keys=True))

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
    before = json.loads(path.read_bytes()) if path.exists() else None
    notes = Notes.of(before, path) if before else Notes()
    # `asv rm` removes results, and a new version of a benchmark replaces them.
    then, now = values_in(before) if before else {}, values_in(document)
    notes.outcomes = {
        name: outcome
        for name, outcome in notes.outcomes.items()
        if name in now and name in then and now[name][1] == then[name][1]
    }
    new = getattr(results, "unsaved", {}).pop(results.commit_hash, Notes())
    notes.era = new.era or notes.era
    notes.versions |= new.versions
    notes.outcomes |= new.outcomes
    notes.costs |= new.costs
    notes.measured = storage.now() if new.outcomes else notes.measured
    notes.write(document, path)
