"""format-1/ was written by real runs. It is never edited: a new format gets a folder of its own."""

import json
from pathlib import Path

import pytest

from pytensor_bench._store import merge, records, watch_state
from pytensor_bench._store.shards import Manifest
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system.errors import BenchError

STORED = Path(__file__).with_name("format-1")


def assert_whole(old, new):
    """Every value that was stored is there after reading and writing."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_whole(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_whole(*pair)
    else:
        assert json.dumps(old) == json.dumps(new)


@pytest.mark.parametrize("history", ["commits", "releases"])
def test_results_open_whole(history, tmp_path):
    assert merge.merge(STORED / history, tmp_path / history) == []
    paths = list((STORED / history).glob("*/*-*.json"))
    for path in paths:
        again = tmp_path / path.relative_to(STORED)
        assert_whole(json.loads(path.read_bytes()), json.loads(again.read_bytes()))
    assert len(records.read_all(tmp_path / history)) == len(paths) > 0


def test_each_part_of_the_notes_is_in_the_stored_results_and_is_understood():
    stored = [
        record for name in ("commits", "releases") for record in records.read_all(STORED / name)
    ]
    assert all(any(vars(record.notes)[part] for record in stored) for part in vars(records.Notes()))
    causes = [
        c
        for r in stored
        for found in r.notes.causes.values()
        for own in found.values()
        for c in own
    ]
    assert {cause.verdict for cause in causes} == {"slower", "fixed"}


def test_the_watchs_state_and_a_shards_manifest_open_whole(tmp_path):
    old, new = STORED / "commits", tmp_path / "commits"
    WatchState.read(watch_state.file_for(old)).write(watch_state.file_for(new))
    Manifest.read(old).write(new)
    for name in ("state.json", "shard.json"):
        assert_whole(
            *(json.loads((watch_state.folder_for(each) / name).read_bytes()) for each in (old, new))
        )


def test_a_newer_format_is_refused_and_not_taken_for_damage(tmp_path):
    path = next((STORED / "commits").glob("*/*-*.json"))
    newer = tmp_path / "bench" / path.name
    newer.parent.mkdir()
    newer.write_text(path.read_text().replace('"format": 1', '"format": 2, "more": 1'))
    with pytest.raises(BenchError, match="newer pytensor-bench"):
        records.set_aside_if_damaged(newer)
    assert newer.exists()
