"""What asv's results files hold, with what we add to them.

Our part is under one key of the same file, so that the two are written, merged and deleted
together. docs/reference.md describes it.
"""

import functools
import itertools
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Outcome, benchmark_of
from pytensor_bench.stats.pairs import Pairs, weight
from pytensor_bench.store import formats
from pytensor_bench.store.formats import DamagedError, Document
from pytensor_bench.system import console, storage
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import without_addresses

KEY = "pytensor_bench"
UPDATE_ADVICE = "Run `asv update`, with the same --config, to convert all such files."


@dataclass(frozen=True)
class SearchNote:
    """What a search was about."""

    version: str
    # Of the step. Format 1 did not store it.
    verdict: str | None = None
    # The end whose stored failure, or success, did not repeat.
    flaky: str | None = None


@dataclass(frozen=True)
class CodeChange:
    """How one series' code differs between two commits."""

    version: str
    # The aspects of its signature.
    differs: tuple[str, ...]
    diff: str


@dataclass
class Notes:
    era: str | None = None
    # Of the packages that the benchmarks really imported.
    versions: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    # These two are by the hash of an earlier commit, and then by series.
    pairs: dict[str, dict[str, Pairs]] = field(default_factory=dict)
    causes: dict[str, dict[str, list[Finding]]] = field(default_factory=dict)
    # The seconds of a call, for series that were timed in turns with the rest of their workload.
    standings: dict[str, float] = field(default_factory=dict)
    # The seconds that each series took to measure.
    costs: dict[str, float] = field(default_factory=dict)
    measured: str | None = None
    # Whether `watch` answers for the changes that end here.
    is_watched: bool = False
    # One for each entry of `causes`.
    searches: dict[str, dict[str, SearchNote]] = field(default_factory=dict)
    # One for each entry of `standings`.
    standing_versions: dict[str, str] = field(default_factory=dict)
    # asv has one time for all of a benchmark's series. These are a merge's, where they differ.
    started: dict[str, int | float] = field(default_factory=dict)
    # A series runs identical code on two commits that have the same digest here.
    signatures: dict[str, str] = field(default_factory=dict)
    # For a value that was not measured on this commit, the identical one on which it was.
    copied: dict[str, str] = field(default_factory=dict)
    # By workload, the Ops in its final graphs.
    ops: dict[str, list[str]] = field(default_factory=dict)
    # By the hash of an earlier commit, and then by series.
    code: dict[str, dict[str, CodeChange]] = field(default_factory=dict)
    # Beside an entry of `pairs`, the further sets that the same two commits have.
    other_pairs: dict[str, dict[str, list[Pairs]]] = field(default_factory=dict)

    @classmethod
    def of(cls, document: Document, path: Path) -> "Notes":
        notes = formats.parse(document[KEY], cls, path) if KEY in document else cls()
        notes.outcomes = {n: _outcome(o.status, o.reason) for n, o in notes.outcomes.items()}
        for causes in (each for own in notes.causes.values() for each in own.values()):
            causes[:] = (
                replace(c, reason=c.reason and without_addresses(c.reason)) for c in causes
            )
        if notes.causes or notes.searches or notes.standings:
            notes._upgrade(values_in(document, path))
        return notes

    def all_pairs(self, base: str, series: str) -> list[Pairs]:
        first = self.pairs.get(base, {}).get(series)
        return [*filter(None, [first]), *self.other_pairs.get(base, {}).get(series, ())]

    def add_pairs(self, base: str, series: str, pairs: Pairs) -> None:
        """They are of the series' current version."""
        sets = [*self.all_pairs(base, series), pairs]
        self.set_pairs(base, series, sets, lambda version: version == pairs.version)

    def set_pairs(
        self, base: str, series: str, sets: Iterable[Pairs], newness: Callable[[str], Any]
    ) -> None:
        """Only a set that another has gone on from is left out. The one that says most is first.

        They are not pooled: two may have grown from the same pairs, which would then count twice.
        """
        distinct = list({repr(each): each for each in sets}.values())
        kept = [one for one in distinct if not any(each.goes_on_from(one) for each in distinct)]
        if kept[1:]:
            kept.sort(key=lambda each: (newness(each.version), weight(each), repr(each)))
        self.pairs.setdefault(base, {})[series] = kept.pop()
        if kept or series in self.other_pairs.get(base, ()):
            self.other_pairs.setdefault(base, {})[series] = kept

    def add_search(self, base: str, series: str, note: SearchNote, causes: list[Finding]) -> None:
        self.causes.setdefault(base, {})[series] = causes
        self.searches.setdefault(base, {})[series] = note

    def added_to(self, document: Document) -> Document:
        causes = {
            base: {name: [each.stored() for each in found] for name, found in by_series.items()}
            for base, by_series in self.causes.items()
        }
        # A reason may quote git or pip.
        outcomes = {n: _outcome(each.status, each.reason) for n, each in self.outcomes.items()}
        stored = formats.stored(replace(self, outcomes=outcomes))
        return document | {KEY: stored | {"causes": causes}}

    def write(self, document: Document, path: Path) -> None:
        storage.write_atomically(path, json.dumps(self.added_to(document)))

    def _upgrade(self, values: dict[str, tuple[float | None, str]]) -> None:
        """Format 1 has no versions for these, so each takes that of its pairs or its result."""
        # A direct implementation may have no result, and shares the version of its class.
        of_class = {_class_of(name): v for name, (_, v) in values.items()}
        for name in self.standings:
            version = of_class.get(_class_of(name))
            self.standing_versions.setdefault(name, version or "")
        stored, self.searches = self.searches, {}
        for base, by_series in self.causes.items():
            for name in by_series:
                pairs = self.pairs.get(base, {}).get(name)
                version = pairs.version if pairs else values.get(name, (None, ""))[1]
                note = stored.get(base, {}).get(name, SearchNote(version or ""))
                self.searches.setdefault(base, {})[name] = note


@dataclass(slots=True)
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
        return cls.of(formats.load(path), path)

    @classmethod
    def of(cls, document: Document, path: Path) -> "Record":
        if document.get("version") == 1:
            raise BenchError(f"{path} is in an older format of asv's. {UPDATE_ADVICE}")
        notes = Notes.of(document, path)
        head, readings = formats.convert(document, _Head, path), {}
        for name, (value, version) in values_in(document, path).items():
            is_number = value is not None and not math.isnan(value)
            # asv also stores a blank for each parameter that was not selected.
            if outcome := notes.outcomes.get(name, _outcome("ok", None) if is_number else None):
                readings[name] = Reading(outcome, value if is_number else None, version)
        return cls(path, head.commit_hash, head.params.machine, notes, readings)

    def rank(self, series: str) -> tuple[bool, int]:
        """Of two results for one commit, the higher counts. A measurement outranks any copy."""
        outcome = self.readings[series].outcome
        return outcome.status != "unmeasured" and series not in self.notes.copied, outcome.trust

    def standing(self, series: str, version: str) -> float | None:
        is_current = self.notes.standing_versions.get(series) == version
        return self.notes.standings.get(series) if is_current else None

    def only(self, version_of: Callable[[str], str | None]) -> "Record":
        """Without the series that are not wanted, or whose work has changed since."""
        kept = {
            name: each for name, each in self.readings.items() if each.version == version_of(name)
        }
        return Record(self.path, self.commit, self.machine, self.notes, kept)

    def save_notes(self) -> None:
        self.notes.write(formats.load(self.path), self.path)


@dataclass
class _Params:
    machine: str


@dataclass
class _Head:
    commit_hash: str
    params: _Params


@dataclass
class _Table:
    result_columns: list[str]
    results: dict[str, list[Any]]


@dataclass
class _Row:
    result: list[float | None] | None
    params: list[list[str]] = field(default_factory=list)
    # What `asv update` has converted may end before its version.
    version: str | None = ""
    started_at: float | None = None


@functools.lru_cache(maxsize=1024)
def _outcome(status: Any, reason: str | None) -> Outcome:
    """Without credentials. A large history has millions, and few that differ."""
    return Outcome(status, reason and without_addresses(reason))


def _class_of(series: str) -> str:
    return benchmark_of(series).rpartition(".")[0]


def series_of(benchmark: str, params: list[list[str]]) -> list[str]:
    return _series_of(benchmark, tuple(map(tuple, params)))


@functools.lru_cache(maxsize=4096)
def _series_of(benchmark: str, params: tuple[tuple[str, ...], ...]) -> list[str]:
    combinations = itertools.product(*params)
    return [f"{benchmark}({', '.join(each)})" if each else benchmark for each in combinations]


def values_in(document: Document, path: Path) -> dict[str, tuple[float | None, str]]:
    """Each series' value and version."""
    table, values = formats.convert(document, _Table, path), {}
    named = [dict(zip(table.result_columns, row, strict=False)) for row in table.results.values()]
    for benchmark, row in zip(table.results, formats.convert(named, list[_Row], path), strict=True):
        names = series_of(benchmark, row.params)
        if row.result and len(row.result) != len(names):
            raise DamagedError(path, f"{benchmark} does not have one value for each parameter")
        for index, name in enumerate(names):
            values[name] = row.result[index] if row.result else None, row.version or ""
    return values


def notes_after_measuring(
    before: Document | None, document: Document, new: Notes, path: Path
) -> Notes:
    """The notes of the file `before`, for the one that asv has made of it, with the new ones."""
    notes = Notes.of(before, path) if before else Notes()
    # `asv rm` removes results, and a new version of a benchmark replaces them.
    then, now = values_in(before, path) if before else {}, values_in(document, path)
    kept = {name for name in now.keys() & then if now[name][1] == then[name][1]}
    notes.outcomes = {name: each for name, each in notes.outcomes.items() if name in kept}
    notes.signatures = {
        n: each for n, each in notes.signatures.items() if n in kept
    } | new.signatures
    kept -= new.outcomes.keys()
    notes.copied = {name: each for name, each in notes.copied.items() if name in kept}
    for base, searched in notes.causes.items():
        for name in searched.keys() & then.keys() - now.keys():
            del searched[name], notes.searches[base][name]
    notes.started = {n: t for n, t in notes.started.items() if n in now and n not in new.outcomes}
    notes.era, notes.measured = new.era or notes.era, new.measured or notes.measured
    notes.versions |= new.versions
    notes.outcomes |= new.outcomes
    notes.costs |= new.costs
    return notes


def files_in(machine_folder: Path) -> list[Path]:
    return sorted(path for path in machine_folder.glob("*.json") if path.name != "machine.json")


def read_all(results: Path) -> list[Record]:
    return read_with_damaged(results)[0]


def read_with_damaged(
    results: Path, read: Callable[[Path], Record] = Record.read
) -> tuple[list[Record], list[Path]]:
    found, damaged = [], sorted(results.glob("*/*.damaged"))
    for path in (path for folder in sorted(results.glob("*/")) for path in files_in(folder)):
        try:
            found.append(read(path))
        except DamagedError:
            damaged.append(path)
    for path in damaged:
        _warn_of(path)
    return found, damaged


def set_aside_if_damaged(path: Path) -> None:
    """Keep it under another name, so that its commit can be measured again."""
    try:
        if path.exists():
            Record.read(path)
    except DamagedError:
        _warn_of(set_aside(path))


def set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{n}.damaged") for n in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


@functools.cache
def _warn_of(path: Path) -> None:
    console.note(f"warning: {path} is damaged, and is left out. Restore or delete it.")
