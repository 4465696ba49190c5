"""What asv's results files hold, with what we add to them: reasons, versions and pairs.

Our part is under one key of the same file, so that the two are written, merged and deleted
together. docs/results.md describes it.
"""

import itertools
import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pytensor_bench import console
from pytensor_bench.errors import BenchError
from pytensor_bench.measuring.series import Outcome
from pytensor_bench.storage import write_atomically
from pytensor_bench.verdicts.pairs import Pairs

KEY = "pytensor_bench"
FORMAT = 1


@dataclass
class Notes:
    era: str | None = None
    # Of the packages that the benchmarks really imported.
    versions: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    # By the hash of the commit that this one was paired with, and then by series.
    pairs: dict[str, dict[str, Pairs]] = field(default_factory=dict)

    @classmethod
    def of(cls, document: dict[str, Any], path: Path) -> "Notes":
        stored = document.get(KEY)
        if stored is None:
            return cls()
        if stored["format"] > FORMAT:
            raise BenchError(f"{path} was written by a newer pytensor-bench. Upgrade this one.")
        return cls(
            stored["era"],
            stored["versions"],
            {name: Outcome(**fields) for name, fields in stored["outcomes"].items()},
            {
                base: {name: Pairs(**fields) for name, fields in by_series.items()}
                for base, by_series in stored["pairs"].items()
            },
        )

    def write(self, document: dict[str, Any], path: Path) -> None:
        write_atomically(path, json.dumps(document | {KEY: {"format": FORMAT, **asdict(self)}}))


@dataclass(frozen=True)
class Reading:
    outcome: Outcome
    value: float | None
    version: str


@dataclass(frozen=True)
class Record:
    """One commit on one machine."""

    path: Path
    commit: str
    machine: str
    notes: Notes
    readings: dict[str, Reading]

    @classmethod
    def read(cls, path: Path) -> "Record":
        document = json.loads(path.read_bytes())
        notes = Notes.of(document, path)
        readings = {}
        for name, (value, version) in values_in(document).items():
            is_number = value is not None and not math.isnan(value)
            # asv also stores a blank for each parameter that was not selected.
            if outcome := notes.outcomes.get(name, Outcome("ok") if is_number else None):
                readings[name] = Reading(outcome, value if is_number else None, version)
        return cls(path, document["commit_hash"], document["params"]["machine"], notes, readings)

    def only(self, version_of: Callable[[str], str | None]) -> "Record":
        """Without the series that are not wanted, or whose work has changed since."""
        kept = {
            name: each for name, each in self.readings.items() if each.version == version_of(name)
        }
        return replace(self, readings=kept)

    def save_notes(self) -> None:
        self.notes.write(json.loads(self.path.read_bytes()), self.path)


def values_in(document: dict[str, Any]) -> dict[str, tuple[float | None, str]]:
    """Each series' value and version."""
    values = {}
    for benchmark, cells in document["results"].items():
        row = dict(zip(document["result_columns"], cells, strict=False))
        for index, params in enumerate(itertools.product(*row["params"])):
            name = f"{benchmark}({', '.join(params)})" if params else benchmark
            values[name] = row["result"][index] if row["result"] else None, row["version"]
    return values


def read_all(results: Path, machine: str | None = None) -> list[Record]:
    records = []
    for path in sorted(results.glob("*/*.json")):
        if path.name != "machine.json" and machine in (None, path.parent.name):
            try:
                records.append(Record.read(path))
            except (ValueError, KeyError, TypeError, AttributeError):
                console.note(f"warning: {path} is damaged, and is left out. Restore or delete it.")
    return records
