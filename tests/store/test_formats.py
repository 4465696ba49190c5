"""Real runs wrote format-*/, less the diffs of PyTensor's code. A new format gets a new folder."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from pytensor_bench.store import formats, merge, records, watch_state
from pytensor_bench.store.shards import Manifest
from pytensor_bench.store.watch_state import WatchState
from pytensor_bench.system.errors import BenchError
from scripts.upstream import Upstream

STORED = Path(__file__).with_name("format-1")
SECOND = STORED.with_name("format-2")


def assert_whole(old, new):
    """Every value that was stored is there after reading and writing."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_whole(formats.FORMAT if key == "format" else value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_whole(*pair)
    else:
        assert json.dumps(old) == json.dumps(new)


@pytest.mark.parametrize("old", [STORED / "commits", STORED / "releases", SECOND / "releases"])
def test_results_open_whole_and_are_written_in_the_newest_format(old, tmp_path):
    assert merge.merge(old, tmp_path / old.name) == []
    paths = list(old.glob("*/*-*.json"))
    for path in [*paths, *watch_state.folder_for(old).glob("[sv][te]*.json")]:
        again = tmp_path / path.relative_to(old.parent)
        assert_whole(json.loads(path.read_bytes()), json.loads(again.read_bytes()))
    assert len(records.read_all(tmp_path / old.name)) == len(paths) > 0


def test_each_part_of_the_notes_is_in_the_stored_results_and_is_understood():
    stored = [
        record for name in ("commits", "releases") for record in records.read_all(STORED / name)
    ]
    parts = [
        "era",
        "versions",
        "outcomes",
        "pairs",
        "causes",
        "standings",
        "costs",
        "measured",
        "is_watched",
    ]
    assert all(any(vars(record.notes)[part] for record in stored) for part in parts)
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
    newer.write_text(path.read_text().replace('"format": 1', f'"format": {formats.FORMAT + 1}'))
    with pytest.raises(BenchError, match="newer pytensor-bench"):
        records.set_aside_if_damaged(newer)
    assert newer.exists()


@pytest.mark.parametrize(
    ("file", "place"),
    [
        ("releases/*/cc26*.json", '"era"'),
        ("releases/*/cc26*.json", '"log_ratios"'),
        ("releases/*/cc26*.json", '"status"'),
        ("releases/*/cc26*.json", '"leads"'),
        ("releases.watch/state.json", '"why_closed"'),
        ("releases.watch/versions.json", '"since"'),
    ],
)
def test_a_key_that_we_do_not_know_is_refused_and_never_dropped(tmp_path, file, place):
    [path] = shutil.copytree(SECOND, tmp_path / "ours").glob(file)
    text = path.read_text().replace(place, f'"novelty": 1, {place}', 1)
    path.write_text(text)
    with pytest.raises(BenchError, match='has the key "novelty"'):
        merge.merge(SECOND / "releases", tmp_path / "ours/releases")
    assert path.read_text() == text


@pytest.mark.parametrize("fault", [TypeError, KeyError, ValueError])
def test_a_bug_of_ours_is_not_taken_for_damage(tmp_path, monkeypatch, fault):
    results = shutil.copytree(SECOND, tmp_path / "ours") / "releases"
    files = sorted(results.rglob("*"))
    monkeypatch.setattr(records, "series_of", mock.Mock(side_effect=fault))
    for job in (
        lambda: records.set_aside_if_damaged(next(results.glob("*/*-*.json"))),
        lambda: records.read_all(results),
        lambda: merge.damaged_in(results),
    ):
        with pytest.raises(fault):
            job()
    assert sorted(results.rglob("*")) == files


@pytest.mark.parametrize(
    "wrong",
    [
        {"results": []},
        {"results": {"a.B.time_c": []}},
        {"results": {"a.B.time_c": [["fast"], [], "1"]}},
        {"results": {"a.B.time_c": [[1], [["1", "2"]], "1"]}},
        {"result_columns": []},
        {"params": {}},
        {"commit_hash": None},
        {records.KEY: []},
    ],
)
def test_a_file_that_is_not_as_asv_writes_it_is_damaged(made, wrong):
    path = made.store(0, {"a.B.time_c": lambda _: 1})
    path.write_text(json.dumps(json.loads(path.read_bytes()) | wrong))
    assert records.read_with_damaged(made.results) == ([], [path])


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("state.json", {"ran": 5}),
        ("state.json", {"tip": ["a"]}),
        ("state.json", {"alerts": {"a": {"title": 1, "body": "", "benchmarks": []}}}),
        ("state.json", {"format": "one"}),
        ("shard.json", {"total": "3"}),
        ("shard.json", {"total": 10**12}),
        ("shard.json", {"commits": None}),
    ],
)
def test_a_value_of_the_wrong_kind_gets_one_error_that_names_the_file(tmp_path, name, wrong):
    path = shutil.copytree(STORED, tmp_path / "shard") / "commits.watch" / name
    path.write_text(json.dumps(json.loads(path.read_bytes()) | wrong))
    with pytest.raises(BenchError, match=f"{name} is damaged"):
        Manifest.read(path.parent.with_name("commits")) and WatchState.read(path)


@pytest.mark.parametrize(
    "wrong", [{"measured": 5}, {"costs": {"a": "1"}}, {"outcomes": {"a": {"status": "fine"}}}]
)
def test_a_value_of_the_wrong_kind_in_the_notes_makes_a_file_damaged(made, wrong):
    path = made.store(0, {"a.B.time_c": lambda _: 1})
    document = json.loads(path.read_bytes())
    document[records.KEY] |= wrong
    path.write_text(json.dumps(document))
    assert records.read_with_damaged(made.results) == ([], [path])


def test_init_over_a_huge_config_is_refused_without_reading_it(shell, tmp_path):
    repo = Upstream(tmp_path / "pytensor")
    (repo.path / "pytensor").mkdir()
    repo.append("pytensor/__init__.py", "", "Start")
    os.truncate(shell.folder / "asv.conf.json", 1 << 40)
    done = shell.bench("init", ".", "--repo", repo.path)
    (shell.folder / "asv.conf.json").unlink()
    assert (done.returncode, "larger than 1 MiB" in done.stderr) == (2, True)


def test_asvs_older_format_gets_one_line_whose_advice_works(shell, made):
    shell.folder = made.folder
    made.describe(["a.B.time_c"])
    for place in range(5):
        path = made.store(place, {"a.B.time_c": lambda _: 1})
        old = {k: v for k, v in json.loads(path.read_bytes()).items() if k != records.KEY}
        versions = {"version": 1, "benchmark_version": {"a.B.time_c": "1"} if place else {}}
        path.write_text(json.dumps(old | versions | {"results": {"a.B.time_c": 0.5}}))
    for done in (shell.call("publish"), shell.asv("publish")):
        assert done.returncode and "`asv update`" in " ".join(done.output.split())
        assert done.output.count(".json") == 1 and "damaged" not in done.output
    with pytest.raises(BenchError, match="asv update"):
        records.set_aside_if_damaged(path)
    assert shell.asv("update", HOME=str(made.folder)).returncode == 0
    assert (shell.call("publish").returncode, records.read_with_damaged(made.results)[1]) == (
        0,
        [],
    )
    assert "of 5 revisions" in (made.folder / "html/commits/overview.html").read_text()
