import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench.measure import effort
from pytensor_bench.measure.question import Answer, Observation, Question, Taken
from pytensor_bench.model.coverage import Coverage, exit_code
from pytensor_bench.model.series import OK, Outcome, Series
from pytensor_bench.reports import bounds
from pytensor_bench.stats.pairs import Pairs, classify, is_undecided, judge
from pytensor_bench.store import listing

FLAT = [0.001, -0.001] * 3


def pairs(logs):
    return Pairs("1", 0.005, False, list(logs))


def covered(*rows):
    return Coverage.of((str(place), row) for place, row in enumerate(rows))


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("ok", "broken", "broken"),
        ("ok", "skipped", "broken"),
        ("broken", "ok", "fixed"),
        ("skipped", "ok", "fixed"),
        ("broken", "broken", "failing"),
        ("skipped", "skipped", "skipped"),
        ("ok", "unmeasured", "unmeasured"),
    ],
)
def test_how_the_sides_ran_decides_before_any_pair(base, head, verdict):
    row = classify(Outcome(base, "why"), Outcome(head, "why"), pairs(FLAT))
    assert (row.verdict, row.ratio, row.bound, "why" in row.reason) == (verdict, None, None, True)


@pytest.mark.parametrize("count", range(5))
def test_fewer_than_five_pairs_bound_nothing_however_flat_they_look(count):
    row = classify(OK, OK, pairs([0.0] * count))
    assert (row.verdict, row.bound) == ("inconclusive", None)
    assert exit_code([row.verdict], covered(row).complaint()) == 2


@given(st.lists(st.lists(st.floats(-0.2, 0.1), min_size=4, max_size=12), min_size=1, max_size=3))
def test_exit_zero_comes_with_a_bound_that_holds_for_every_row(sets):
    rows = [judge(pairs(each)) for each in sets]
    coverage = covered(*rows)
    if exit_code([row.verdict for row in rows], coverage.complaint()) == 0:
        assert max(row.bound for row in rows) <= coverage.bound <= 1.25
        assert all(row.ratio < 1.03 for row in rows)
        printed = bounds.promise(bounds.data_of(coverage), False).split("than ")[1].split("%")[0]
        assert 1 + float(printed) / 100 >= coverage.bound - 1e-6


def test_the_first_line_says_when_noise_has_widened_the_bound():
    quiet, noisy = judge(pairs(FLAT)), judge(pairs([0.03, -0.03] * 3))
    lines = [bounds.promise(bounds.data_of(covered(*r)), False) for r in ([quiet], [quiet, noisy])]
    assert lines[0] == "Nothing is slower by more than 3%."
    assert lines[1].startswith("Nothing is slower by more than 6.7%. That is wider than the")


@pytest.mark.parametrize(("status", "code"), [("skipped", 0), ("unmeasured", 2)])
def test_one_series_that_this_machine_cannot_measure_leaves_the_job_undone(status, code):
    rows = judge(pairs(FLAT)), classify(*[Outcome(status, "why")] * 2, pairs([]))
    assert exit_code([row.verdict for row in rows], covered(*rows).complaint()) == code


@pytest.mark.parametrize("library", ["c", "numba", "jax", "torch"])
def test_equal_counts_can_be_called_unchanged_on_every_backend(library):
    series = Series(
        "", "", None, "", "instructions", library, None, "instructions", "1", 1, None, False
    )
    counts = Question(series, None, None).blank(0.01).pairs
    while is_undecided(counts):
        counts.log_ratios.append(0.0)
    assert judge(counts).verdict == "unchanged"


def open_answer(logs, seconds):
    question = Question(listing.described("a.B.time_c"), "base", "head")
    return Answer(question, pairs(logs), [Observation(Taken(), Taken(), seconds)])


def test_when_time_is_short_it_goes_to_what_looks_like_a_change():
    flat, suspect = open_answer([0.01, -0.01], 10), open_answer([0.08, 0.09], 2)
    for seconds, chosen in (math.inf, [flat, suspect]), (30, [suspect, flat]), (15, [suspect]):
        assert effort.next_round([flat, suspect], seconds) == chosen


def test_the_time_left_counts_the_pairs_that_each_series_still_needs():
    flat, noisy = open_answer([0.001, -0.001], 2), open_answer([0.2, -0.2], 1)
    assert effort.seconds_to_finish([flat], lambda a: is_undecided(a.pairs)) == 3 * 2
    assert effort.seconds_to_finish([flat, noisy], lambda a: is_undecided(a.pairs)) == 3 * 2 + 38
