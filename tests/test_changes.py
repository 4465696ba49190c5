import math
from pathlib import Path

import pytest

from pytensor_bench import changes
from pytensor_bench.histories.history import ReleaseHistory
from pytensor_bench.measuring.series import Outcome
from pytensor_bench.records import Notes, Reading, Record
from pytensor_bench.verdicts.pairs import Pairs

NAME = "a.B.time_c"
TWICE = [math.log(ratio) for ratio in (2.0, 2.01, 1.99, 2.0)]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return ReleaseHistory(tmp_path_factory.mktemp("releases") / "releases.git")


@pytest.fixture
def record(history):
    def make(release, value, name=NAME, version="1", era="one", status="ok", pairs=None):
        notes = Notes(era, pairs={history.commit("3.0.0"): {name: pairs}} if pairs else {})
        reading = Reading(Outcome(status), value, version)
        return Record(Path(), history.commit(release), "m", notes, {name: reading})

    return make


def kinds(history, *records):
    return [(c.kind, c.across_eras) for c in changes.among(changes.steps(history, records))]


def test_a_raw_difference_is_only_a_suspicion(history, record):
    assert kinds(history, record("3.0.0", 1), record("3.1.1", 3)) == [("unconfirmed", False)]


def test_pairs_overrule_raw_times_both_ways(history, record):
    flat, doubled = Pairs("1", 0.05, False, [0.0]), Pairs("1", 0.05, False, TWICE)
    assert kinds(history, record("3.0.0", 1), record("3.1.1", 3, pairs=flat)) == []
    assert kinds(history, record("3.0.0", 1), record("3.1.1", 1, pairs=doubled)) == [
        ("slower", False)
    ]


def test_a_change_across_eras_is_marked_as_one(history, record):
    later = record("3.1.1", 2, era="two", pairs=Pairs("1", 0.05, True, TWICE))
    assert kinds(history, record("3.0.0", 1), later) == [("slower", True)]


def test_other_work_is_never_compared(history, record):
    assert kinds(history, record("3.0.0", 1), record("3.1.1", 9, version="2")) == []


def test_no_commit_is_blamed_for_a_direct_row(history, record):
    name = "a.B.time_direct_jax"
    assert kinds(history, record("3.0.0", 1, name), record("3.1.1", 9, name)) == []


def test_a_step_reaches_over_what_was_not_measured(history, record):
    gap = record("3.0.3", None, status="unmeasured")
    [step] = changes.steps(history, [record("3.1.1", 2), gap, record("3.0.0", 1)])
    assert (history.label(step.base.commit), step.raw_ratio) == ("3.0.0", 2)


def test_a_series_that_is_fixed_is_also_compared_with_its_last_number(history, record):
    crashes = [record(release, None, status="broken") for release in ("3.0.3", "3.0.7")]
    back = record("3.1.1", 2, pairs=Pairs("1", 0.05, False, TWICE))
    found = kinds(history, record("3.0.0", 1), *crashes, back)
    assert [kind for kind, _ in found] == ["broken", "slower", "fixed"]
