"""Signatures in stored results, on made-up histories."""

import json

import pytest

from pytensor_bench.analysis import changes, steady
from pytensor_bench.model.series import OK
from pytensor_bench.plans import spot_check
from pytensor_bench.plans.narrowing import Search
from pytensor_bench.stats.pairs import is_undecided
from pytensor_bench.store.merged_file import merged, text_of
from pytensor_bench.store.records import Record
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.store.versions import Versions
from scripts.simulation.project import Project
from tests.plans.test_narrowing import MadeUp

NAME, OTHER = "a.B.time_c", "a.C.time_c"


def signed(path, digest):
    record = Record.read(path)
    record.notes.signatures[NAME] = digest
    record.save_notes()


def test_identical_code_is_one_level_however_the_raw_times_move(made):
    for place, digest in enumerate("aaaabbb"):
        signed(made.store(place, {NAME: lambda place: 1}), digest)
    trend = changes.trends(made.timeline(), {(NAME, made.commits[2])})[NAME]
    times = list(steady.times(trend.levels).values())
    assert len(set(times[:4])) == len(set(times[4:])) == 1 and times[3] != times[4]
    assert not trend.steps


def test_pairs_that_confirm_a_change_count_for_more_than_equal_signatures(made):
    for place in range(2):
        signed(made.store(place, {NAME: [1, 2].__getitem__}, range(place)), "a")
    assert [step.verdict for step in changes.trends(made.timeline())[NAME].steps] == ["slower"]


def test_a_copy_names_where_it_was_measured_and_never_replaces_a_measurement(made):
    store, both = ResultStore(made.results), dict.fromkeys((NAME, OTHER), lambda place: 1)
    first = Record.read(made.store(0, both))
    path = made.store(2, {OTHER: lambda place: 5})
    measured = json.loads(path.read_bytes())
    store.copy_results(first, {NAME, OTHER}, made.commits[1], 0)
    [second] = [each for each in store.records() if each.commit == made.commits[1]]
    store.copy_results(second, {NAME, OTHER}, made.commits[2], 0)
    third = Record.read(path)
    assert third.notes.copied == {NAME: made.commits[0]}
    assert third.readings[NAME] == first.readings[NAME]
    assert third.readings[OTHER] == Record.of(measured, path).readings[OTHER]

    signed(path, "a")
    copied = json.loads(path.read_bytes())
    one, other = (
        merged(*each, Versions(), path) for each in ((copied, measured), (measured, copied))
    )
    assert text_of(one) == text_of(other) == text_of(merged(one, measured, Versions(), path))
    assert Record.of(one, path).notes.signatures == {NAME: "a"}


@pytest.mark.parametrize("machine", ["made-up", "another"])
def test_a_failure_that_was_measured_outranks_a_copy(made, machine):
    first = Record.read(made.store(0, {NAME: lambda _: 1}))
    made.store(1, {NAME: lambda _: None}, machine=machine)
    ResultStore(made.results).copy_results(first, {NAME}, made.commits[1], 0)
    point = made.timeline().points[NAME][made.commits[1]]
    assert (point.reading.outcome.status, point.is_copy) == ("broken", False)


@pytest.mark.parametrize("changes_at", [[200], [3, 200, 290]])
def test_a_search_times_only_across_changes_of_signature(changes_at):
    history = MadeUp({200: 2.0}, 298)

    def are_identical(low, high):
        return not any(low < at <= high for at in changes_at)

    whole = history.measure(0, 298, "judge", is_undecided)
    [found] = Search(history.measure, [(50, 51)], are_identical).changes(0, 298, whole)
    assert (found.low, found.high) == (199, 200)
    assert not any(are_identical(low, high) for low, high, _ in history.pairs)
    assert sum(aim.startswith("narrow") for *_, aim in history.pairs) <= len(changes_at) - 1


@pytest.mark.parametrize("effects", [{}, {"a": 1.2}, {"a": "broken"}])
def test_a_change_between_equal_signatures_is_reported_as_a_fault_of_the_tool(effects):
    project = Project("a")
    project.watch()
    truth, project.machine.time = project.machine.time, lambda *_: (OK, 1e-6)
    project.repository.push(**effects)
    project.watch()
    project.machine.time = truth
    [series] = project.series.values()
    for record in project.store.records():
        with project.store.editing(record) as notes:
            notes.signatures[series.name] = "the same"
    project.only_affected = True
    with project.job(project.store, ["a"]) as job:
        fault = spot_check.fault_among(job, project.repository.tip)
    assert ("a fault of pytensor-bench" in fault) if effects else fault is None
