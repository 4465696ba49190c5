"""asv's list of the benchmarks, benchmarks.json, with what we add to each: its role and library."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytensor_bench.model.series import Series
from pytensor_bench.store import formats, records, versions
from pytensor_bench.store.formats import DamagedError
from pytensor_bench.store.versions import Versions
from pytensor_bench.system import storage

FILE = "benchmarks.json"
_ASV_FORMAT = 2
Benchmarks = dict[str, dict[str, Any]]
# Lists that were stored without roles. Only these methods existed then.
_ROLES_BY_METHOD = {
    "time_direct_": "direct",
    "time_unwrapped_": "unwrapped",
    "time_gpu_": "gpu",
    "time_layered": "layered",
    "time_bare": "bare",
    "track_cost": "cost",
    "track_instructions_": "instructions",
    "track_": "lifecycle",
    "": "backend",
}


@dataclass
class _Role:
    role: str
    library: str | None


@dataclass
class _Benchmark:
    version: str
    unit: str
    params: list[list[str]]
    pytensor_bench: _Role | None = None


def read(results: Path) -> Benchmarks:
    path = results / FILE
    try:
        benchmarks = formats.load(path)
        benchmarks.pop("version", None)
        formats.convert(benchmarks, dict[str, _Benchmark], path)
    except (FileNotFoundError, DamagedError) as error:
        advice = "Restore it, or measure any benchmark to have it made."
        raise DamagedError(path, getattr(error, "fault", "it is missing"), advice) from None
    return benchmarks


def write(results: Path, benchmarks: Benchmarks) -> None:
    """Replace the list, and note when each benchmark changed."""
    old: Benchmarks = {}
    try:
        old = read(results) if (results / FILE).exists() else {}
    except DamagedError:
        records.set_aside(results / FILE)
    path = versions.file_for(results)
    known = Versions.read(path)
    if (now := known.after(versions_in(old), versions_in(benchmarks), storage.now())) != known:
        now.write(path)
    save(results, benchmarks)


def save(results: Path, benchmarks: Benchmarks) -> None:
    text = json.dumps({**benchmarks, "version": _ASV_FORMAT}, indent=4, sort_keys=True)
    storage.write_atomically(results / FILE, text)


def versions_in(benchmarks: Benchmarks) -> dict[str, str]:
    return {name: each["version"] for name, each in benchmarks.items()}


def merged(one: Benchmarks, other: Benchmarks, known: Versions) -> Benchmarks:
    """The newer version of each, unless the benchmark has been removed since."""

    def newness(entry: tuple[str, dict[str, Any]]) -> tuple[str, str, bool, str]:
        name, each = entry
        time, text = known.time(name, each["version"]), json.dumps(each, sort_keys=True)
        return time, versions.by_number(each["version"]), records.KEY in each, text

    newest = dict(sorted([*one.items(), *other.items()], key=newness))
    return {name: each for name, each in newest.items() if not known.is_gone(name, each["version"])}


def with_role(benchmark: Mapping[str, Any], series: Series) -> dict[str, Any]:
    return {**benchmark, records.KEY: {"role": series.role, "library": series.library}}


def series_in(benchmarks: Benchmarks) -> dict[str, Series]:
    """By name. They say what a stored result is, and not how to run it."""
    return {
        name: described(name, each["version"], each["unit"], each.get(records.KEY))
        for benchmark, each in benchmarks.items()
        for name in records.series_of(benchmark, each["params"])
    }


def described(
    name: str, version: str = "", unit: str = "", notes: Mapping[str, Any] | None = None
) -> Series:
    benchmark, bracket, params = name.partition("(")
    owner, _, method = benchmark.rpartition(".")
    if notes is None:
        prefix = next(filter(method.startswith, _ROLES_BY_METHOD))
        notes = {"role": _ROLES_BY_METHOD[prefix], "library": method.rpartition("_")[2]}
    workload, role, library = owner + bracket + params, notes["role"], notes["library"]
    return Series(
        name, benchmark, None, workload, role, library, None, unit, version, 0, None, False
    )
