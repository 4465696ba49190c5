"""Saving asv's results atomically, and with our notes on them."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from asv.results import Results

from pytensor_bench.records import Notes, values_in

_save = Results.save

# What the environment has seen since a commit's results were last saved.
unsaved: defaultdict[str, Notes] = defaultdict(Notes)


def save(results: Any, results_dir: str) -> None:
    path = Path(results_dir, results._filename)
    with tempfile.TemporaryDirectory() as scratch:
        _save(results, scratch)
        document = json.loads(Path(scratch, results._filename).read_bytes())
    before = json.loads(path.read_bytes()) if path.exists() else None
    notes = Notes.of(before, path) if before else Notes()
    # `asv rm` removes results, and a new version of a benchmark replaces them.
    then, now = values_in(before) if before else {}, values_in(document)
    notes.outcomes = {
        name: outcome
        for name, outcome in notes.outcomes.items()
        if name in now and name in then and now[name][1] == then[name][1]
    }
    new = unsaved.pop(results.commit_hash, Notes())
    notes.era = new.era or notes.era
    notes.versions |= new.versions
    notes.outcomes |= new.outcomes
    notes.write(document, path)
