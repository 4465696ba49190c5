"""Two results files of one commit and machine as one. The order of the two does not matter."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import benchmark_of
from pytensor_bench.store import records
from pytensor_bench.store.formats import Document
from pytensor_bench.store.records import Notes, Record
from pytensor_bench.store.versions import Versions, by_number

WHOLE_ROW = ("params", "version", "started_at", "duration", "profile")
_T = TypeVar("_T")


@dataclass(frozen=True)
class _Row:
    """One benchmark in one file."""

    record: Record
    columns: dict[str, Any]

    @property
    def work(self) -> str:
        return text_of([by_number(self.columns.get("version")), self.columns.get("params", [])])

    @property
    def started(self) -> float:
        return self.columns.get("started_at") or 0

    def started_of(self, series: str) -> float:
        return self.record.notes.started.get(series, self.started)

    def cells(self, index: int) -> dict[str, Any]:
        own = ((name, cells) for name, cells in self.columns.items() if name not in WHOLE_ROW)
        return {name: cells[index] for name, cells in own if cells and cells[index] is not None}

    def merit(self, series: str, index: int) -> tuple[tuple[bool, int], float, str]:
        """The result of the higher rank wins, and then the later."""
        record, cells = self.record, text_of(self.cells(index))
        if series not in record.readings:
            return (False, -1), 0, cells
        rest = f"{cells} {record.notes.outcomes.get(series)} {record.notes.copied.get(series)}"
        return record.rank(series), self.started_of(series), rest


def text_of(value: Any) -> str:
    """Equal for equal content, even with a NaN in it. It also breaks ties."""
    return json.dumps(value, sort_keys=True)


def merged(one: Document, other: Document, known: Versions, path: Path) -> Document:
    sides = [(each, Record.of(each, path)) for each in (one, other)]
    ours = ("results", "result_columns", records.KEY)
    rest = [(k, v) for each in (one, other) for k, v in each.items() if k not in ours]
    document = _best(rest, lambda _, value: text_of(value))
    columns = max((each["result_columns"] for each in (one, other)), key=lambda c: (len(c), c))
    document |= {"result_columns": columns, "results": {}}
    notes, current = Notes(), {}
    for benchmark in sorted({*one["results"], *other["results"]}):
        rows = [
            _Row(
                record, dict(zip(each["result_columns"], each["results"][benchmark], strict=False))
            )
            for each, record in sides
            if benchmark in each["results"]
        ]
        row = _merged_row(benchmark, rows, known, notes)
        current[benchmark] = row.get("version")
        values = [row.get(column) for column in columns]
        # asv leaves out the empty columns at the end.
        while len(values) > columns.index("version") + 1 and values[-1] is None:
            values.pop()
        document["results"][benchmark] = values

    def newness(series: str, version: str) -> tuple[str, bool, str]:
        benchmark = benchmark_of(series)
        return known.time(benchmark, version), version == current.get(benchmark), by_number(version)

    both = [record.notes for _, record in sides]
    _add_facts(notes, both)
    _add_measurements(notes, both, newness)
    return notes.added_to(document)


def _merged_row(benchmark: str, rows: list[_Row], known: Versions, notes: Notes) -> dict[str, Any]:
    """Series by series, among the rows of the newer version. Their outcomes go into `notes`."""

    def newness(row: _Row) -> tuple[str, float, str, str]:
        whole = text_of([row.columns.get(name) for name in WHOLE_ROW])
        return known.time(benchmark, row.columns.get("version", "")), row.started, row.work, whole

    newest = max(rows, key=newness)
    rows = [row for row in rows if row.work == newest.work]
    chosen = []
    for index, series in enumerate(records.series_of(benchmark, newest.columns["params"])):
        best = max(rows, key=lambda row: row.merit(series, index))
        chosen.append(best.cells(index))
        if outcome := best.record.notes.outcomes.get(series):
            notes.outcomes[series] = outcome
        if origin := best.record.notes.copied.get(series):
            notes.copied[series] = origin
        if digest := max(row.record.notes.signatures.get(series, "") for row in rows):
            notes.signatures[series] = digest
        if series in best.record.readings and best.started_of(series) != newest.started:
            notes.started[series] = best.started_of(series)
    filled = {name for cells in chosen for name in cells}
    whole = {name: newest.columns.get(name) for name in WHOLE_ROW}
    return whole | {name: [cells.get(name) for cells in chosen] for name in filled}


def _add_facts(notes: Notes, both: list[Notes]) -> None:
    notes.era = max(filter(None, (each.era for each in both)), default=None)
    notes.measured = max(filter(None, (each.measured for each in both)), default=None)
    notes.is_watched = any(each.is_watched for each in both)
    notes.versions = _best((i for each in both for i in each.versions.items()), lambda _, v: v)
    notes.ops = _best((i for each in both for i in each.ops.items()), lambda _, v: (len(v), v))
    notes.costs = _best((i for each in both for i in each.costs.items()), lambda _, v: v)


def _add_measurements(notes: Notes, both: list[Notes], newness: Callable[[str, str], Any]) -> None:
    for base, series in sorted({key for each in both for key, _ in _flat(each.pairs)}):
        sets = [pairs for each in both for pairs in each.all_pairs(base, series)]
        notes.set_pairs(base, series, sets, functools.partial(newness, series))

    for (base, series), code in _best(
        (item for each in both for item in _flat(each.code)),
        lambda key, code: (newness(key[1], code.version), repr(code)),
    ).items():
        notes.code.setdefault(base, {})[series] = code

    searches = (
        (key, (note, each.causes[key[0]][key[1]]))
        for each in both
        for key, note in _flat(each.searches)
    )
    # A search that has named a commit says more than one that has not.
    for (base, series), (note, causes) in _best(
        searches,
        lambda key, s: (newness(key[1], s[0].version), _precision(s[1]), repr(s)),
    ).items():
        notes.add_search(base, series, note, causes)

    standings = (
        (series, (each.standing_versions[series], seconds))
        for each in both
        for series, seconds in each.standings.items()
    )
    for series, best in _best(standings, lambda key, s: (newness(key, s[0]), -s[1])).items():
        notes.standing_versions[series], notes.standings[series] = best


def _precision(causes: list[Finding]) -> tuple[int, bool]:
    return sum(len(cause.commits) == 1 for cause in causes), bool(causes)


def _flat(by_base: dict[str, dict[str, _T]]) -> Iterator[tuple[tuple[str, str], _T]]:
    return (((base, name), each) for base, own in by_base.items() for name, each in own.items())


def _best(items: Iterable[tuple[Any, _T]], merit: Callable[[Any, _T], Any]) -> dict[Any, _T]:
    """For each key, its value with the most merit."""
    return dict(sorted(items, key=lambda item: (item[0], merit(*item))))
