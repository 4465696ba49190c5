import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.measure.question import Answer, At, Question
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.store import listing, machines, records, shards, versions, watch_state
from pytensor_bench.store.evidence import Results
from pytensor_bench.store.merge import in_fixed_order, merge
from pytensor_bench.store.records import CodeChange, Notes, Record, SearchNote
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.shards import Manifest, Shard
from pytensor_bench.store.versions import Versions
from pytensor_bench.store.watch_state import Alert, WatchState
from scripts.simulation.machine import MemoryJournal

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


@pytest.mark.parametrize("listed", [("1.9", "1.10"), ("1.ffe2", "1.03ab"), ("1.2", "1.1")])
@pytest.mark.parametrize("is_pull", [True, False])
def test_the_version_that_was_listed_last_wins_with_its_pairs_causes_and_standings(
    made, tmp_path, listed, is_pull
):
    name, direct = "a.B.time_c", "a.B.time_direct_numpy"

    def measure(version, pair_count):
        made.describe([name, direct], version)
        made.store(0, {name: lambda _: 1}, version=version)
        record = Record.read(made.store(1, {name: lambda at: 1 + at}, [0], version=version))
        record.notes.pairs[made.commits[0]][name].log_ratios *= pair_count
        cause = Finding("step", "slower", *made.commits[:2], made.commits[1:2], reason=version)
        record.notes.add_search(made.commits[0], name, SearchNote(version), [cause])
        record.notes.standings = dict.fromkeys([name, direct], 1 / pair_count)
        record.save_notes()

    measure(listed[0], 5)
    merge(made.results, tmp_path / "branch")
    measure(listed[1], 1)
    source, target = (tmp_path / "branch", made.results)[:: 1 if is_pull else -1]
    merge(source, target)
    store = ResultStore(target)
    timeline = Timeline(made.timeline().ancestry, store.records(), store.series())
    base, head = timeline.points[name].values()
    assert head.reading.version == timeline.pairs_between(base, head).version == listed[1]
    assert [cause.reason for cause in timeline.causes_between(base, head)] == [listed[1]]
    assert head.standing == head.record.standing(direct, listed[1]) == 1


def test_a_benchmark_that_was_renamed_does_not_come_back_with_a_merge(made, tmp_path):
    made.describe(["user.old.time_c"])
    merge(made.results, tmp_path / "branch")
    made.describe(["user.new.time_c"])
    merge(tmp_path / "branch", made.results)
    merge(made.results, tmp_path / "branch")
    assert (
        [*listing.read(made.results)] == [*listing.read(tmp_path / "branch")] == ["user.new.time_c"]
    )


def test_one_hardware_lands_under_one_name_whatever_each_workspace_calls_it(shard, tmp_path):
    one, other = shard(1, "a.A.time_c"), shard(2, "a.B.time_c")
    facts = other / "made-up/machine.json"
    facts.write_text(facts.read_text().replace("made up", "an abacus"))
    for source, target in (
        (one, "x"),
        (other, "x"),
        (other, "y"),
        (one, "y"),
        (tmp_path / "y", "x"),
    ):
        merge(source, tmp_path / target)
    assert len(records.read_all(tmp_path / "x")) == 2
    assert in_fixed_order([one, other]) == in_fixed_order([other, one])


def test_six_pairs_that_confirm_a_slowdown_outlive_nine_others(made, tmp_path):
    name, base = "a.B.time_c", made.commits[0]
    six, nine = [0.4 + n / 1e3 for n in range(6)], [n / 1e3 for n in range(9)]
    made.store(0, {name: lambda _: 1})
    for folder, log_ratios in (("six", six), ("five of them", six[:5]), ("nine", nine)):
        record = Record.read(made.store(1, {name: lambda _: 1}))
        record.notes.add_pairs(base, name, Pairs("1", 0.005, False, log_ratios))
        record.save_notes()
        merge(made.results, tmp_path / folder)
    for folder in ("five of them", "six", "nine", "six"):
        merge(tmp_path / folder, made.results)
    kept = Record.read(record.path).notes.all_pairs(base, name)
    assert [each.log_ratios for each in kept] == [six, nine]
    assert [step.verdict for step in changes.trends(made.timeline())[name].steps] == ["slower"]


def test_kept_pairs_replace_only_those_that_they_go_on_from(made):
    name, (base, head) = "a.B.time_c", made.commits[:2]
    path = made.store(1, {name: lambda _: 1})
    results = Results(ResultStore(made.results), {"machine": "made-up"}, None, MemoryJournal())
    question = Question(listing.described(name, "1"), At(base), At(head))
    for across_eras, log_ratios in ((False, [0.1]), (False, [0.1, 0.2]), (True, [0.3])):
        results.keep([Answer(question, Pairs("1", 0.005, across_eras, log_ratios))])
    kept = Record.read(path).notes.all_pairs(base, name)
    assert [each.log_ratios for each in kept] == [[0.1, 0.2], [0.3]]


CELLS = st.sampled_from([None, float("nan"), 1.0, 2.0])
STATUSES = st.sampled_from([None, "ok", "broken", "skipped", "unmeasured"])
PAIRS = st.builds(
    Pairs,
    st.sampled_from("12"),
    st.just(0.01),
    st.just(False),
    st.lists(st.sampled_from([0.1, 0.2]), max_size=2),
)
ALERTS = st.builds(
    Alert,
    *[st.sampled_from("xy")] * 2,
    st.just(["a"]),
    opened=st.sampled_from("12"),
    closed=st.sampled_from([None, "3", "4"]),
    updated=st.sampled_from("12"),
    times_reopened=st.integers(0, 1),
)


@st.composite
def workspaces(draw):
    """One file, of a benchmark with two series, and the state of the watch."""
    version, notes = draw(st.sampled_from("12")), Notes(draw(st.sampled_from([None, "x", "y"])))
    for name in ("a.P.time_c(1)", "a.P.time_c(2)"):
        if status := draw(STATUSES):
            notes.outcomes[name] = Outcome(status, draw(st.sampled_from([None, "why"])))
        if draw(st.booleans()):
            notes.pairs.setdefault("base", {})[name] = draw(
                PAIRS.filter(lambda p: p.version <= version)
            )
            notes.costs[name] = notes.standings[name] = draw(st.sampled_from([1.0, 2.0]))
            code = CodeChange(version, ("graph",), draw(st.sampled_from("+-")))
            notes.code.setdefault("base", {})[name] = code
            notes.ops["a.P"] = draw(st.sampled_from([["Dot"], ["Gemm", "Sum"]]))
            causes = [
                Finding("step", "slower", "base", "head", ratio=draw(st.sampled_from([2.0, 3.0])))
            ]
            notes.add_search("base", name, SearchNote(version), causes * draw(st.integers(0, 1)))
    row = [[draw(CELLS), draw(CELLS)], [["1", "2"]], version, draw(st.integers(1, 3))]
    document = {
        "commit_hash": "head",
        "params": {"machine": "m"},
        "result_columns": ["result", "params", "version", "started_at", "stats_q_25"],
        "results": {"a.P.time_c": row + draw(st.sampled_from([[], [[0.5, None]]]))},
    }
    alerts = draw(st.dictionaries(st.sampled_from(["one", "two"]), ALERTS))
    state = WatchState(draw(st.sampled_from("12")), draw(st.sampled_from("ab")), None, alerts)
    return version, notes.added_to(document), state


@settings(max_examples=60, phases=[Phase.generate])
@given(st.lists(workspaces(), min_size=2, max_size=4), st.randoms())
def test_merging_gives_the_same_files_in_any_order_in_any_grouping_and_again(drawn, rng):
    with tempfile.TemporaryDirectory() as scratch:
        sources = [Path(scratch, f"{n}/commits") for n in range(len(drawn))]
        for source, (version, document, state) in zip(sources, drawn, strict=True):
            machines.write(source / "m", {"machine": "m"})
            (source / "m/head.json").write_text(json.dumps(document))
            listing.save(source, {"a.P.time_c": {"version": version, "unit": "", "params": []}})
            Versions({"a.P.time_c": {"1": "1", version: version}}).write(versions.file_for(source))
            state.write(watch_state.file_for(source))

        def joined(name, folders):
            root = Path(scratch, name)
            assert not [path for folder in folders for path in merge(folder, root / "commits")]
            return {path.relative_to(root): content for path, content in snapshot(root).items()}

        first = joined("first", sources)
        assert joined("shuffled", rng.sample(sources * 2, 2 * len(sources))) == first
        joined("rest", sources[1:])
        assert joined("grouped", [sources[0], Path(scratch, "rest/commits")]) == first
        assert joined("first", sources) == first
        [merged] = records.read_all(Path(scratch, "first/commits"))
        has_any = any(document[records.KEY]["ops"] for _, document, _ in drawn)
        for _, document, _ in drawn:
            for name, pairs in Notes.of(document, Path()).pairs.get("base", {}).items():
                kept = merged.notes.all_pairs("base", name)
                assert any(each == pairs or each.goes_on_from(pairs) for each in kept)
        assert bool(merged.notes.ops) == bool(merged.notes.code) == has_any
