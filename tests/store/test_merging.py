import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench._model.series import Series
from pytensor_bench._store import records, shards
from pytensor_bench._store.merge import merge
from pytensor_bench._store.records import Notes, Record
from pytensor_bench._store.shards import Manifest, Shard

SERIES = Series("", "", None, "", "backend", "c", None, "seconds", "1", 1, None, True)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shard(made, tmp_path):
    def make(number, name, cells=None):
        path = made.store(1, {name: lambda at: 1 + at}, [0])
        if cells:
            document = json.loads(path.read_bytes())
            document["results"] = {"a.P.time_c": [cells, [["1", "2"]], "1", number]}
            document["pytensor_bench"]["outcomes"] = {name: {"status": "ok", "reason": None}}
            path.write_text(json.dumps(document))
        return made.results.rename(tmp_path / f"shard-{number}")

    return make


def test_two_shards_on_one_commit_and_one_benchmark_lose_nothing(shard, tmp_path):
    sources = [
        shard(1, "a.P.time_c(1)", [1.0, None]),
        shard(2, "a.P.time_c(2)", [float("nan"), 2.0]),
        shard(3, "a.Q.time_c"),
    ]
    for source in sources:
        assert merge(source, tmp_path / "all") == []
    [record] = records.read_all(tmp_path / "all")
    assert [record.readings[f"a.P.time_c({n})"].value for n in (1, 2)] == [1.0, 2.0]
    assert [len(paired) for paired in record.notes.pairs.values()] == [len(record.readings)] == [3]
    once = snapshot(tmp_path / "all")
    for source in reversed(sources):
        merge(source, tmp_path / "all")
    assert snapshot(tmp_path / "all") == once


def test_runners_of_one_name_with_other_hardware_stay_apart(shard, tmp_path):
    one, other = shard(1, "a.A.time_c"), shard(2, "a.B.time_c")
    facts = other / "made-up/machine.json"
    facts.write_text(facts.read_text().replace("made up", "an abacus"))
    for source in (one, other, other):
        merge(source, tmp_path / "all")
    machines = [record.machine for record in records.read_all(tmp_path / "all")]
    assert len(machines) == len(set(machines)) == 2


def test_a_damaged_file_is_named_and_does_not_replace_a_whole_one(shard, tmp_path):
    one, other = shard(1, "a.A.time_c"), shard(2, "a.B.time_c")
    [path] = other.glob("*/*-*.json")
    path.write_text(path.read_text()[:50])
    assert [merge(source, tmp_path / "all") for source in (one, other)] == [[], [path]]
    assert [list(each.readings) for each in records.read_all(tmp_path / "all")] == [["a.A.time_c"]]


@given(st.lists(st.floats(0.1, 100), min_size=1, max_size=40), st.integers(1, 8))
def test_shards_share_out_every_series_once_and_evenly_by_cost(seconds, total):
    chosen = [replace(SERIES, name=f"s{n}", workload=f"w{n}") for n in range(len(seconds))]
    costs = {series.name: cost for series, cost in zip(chosen, seconds, strict=True)}
    stored = [Record(Path("x"), "earlier", "m", Notes(costs=costs), {})]
    shares = [Shard(n + 1, total).share_of(chosen, stored, ["tip"]) for n in range(total)]
    assert sorted(series.name for share in shares for series in share) == sorted(costs)
    loads = [sum(costs[series.name] for series in share) for share in shares]
    assert max(loads) - min(loads) <= max(seconds) + 1e-6


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        (Manifest(2, 2, "run", ["tip"], ["a", "b"], ["b"]), None),
        (Manifest(1, 2, "run", ["tip"], ["a", "b"], ["a"]), "Shard 2/2 is missing"),
        (Manifest(2, 2, "run", ["old"], ["a", "b"], ["b"]), "different runs"),
        (Manifest(2, 2, "run", ["tip"], ["a", "b"], ["a"]), "No shard measured b"),
        (Manifest(2, 2, "run", ["tip"], ["a", "b"], ["b"], "no index"), "2/2 failed: no index"),
    ],
)
def test_what_has_not_arrived_is_named(second, complaint):
    found = shards.complaints([Manifest(1, 2, "run", ["tip"], ["a", "b"], ["a"]), second])
    assert [complaint in each for each in found] == ([True] if complaint else [])
