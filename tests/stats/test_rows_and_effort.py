import pytest

from pytensor_bench.measure import pairing
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.stats import unfinished
from pytensor_bench.stats.effort import Candidate, next_round, seconds_to_finish
from pytensor_bench.stats.pairs import Pairs, is_undecided, judge
from pytensor_bench.stats.rows import row_of


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("ok", "broken", "broken"),
        ("ok", "skipped", "broken"),
        ("broken", "ok", "fixed"),
        ("skipped", "ok", "fixed"),
        ("broken", "broken", "skipped"),
        ("ok", "unmeasured", "skipped"),
    ],
)
def test_how_the_sides_ran_decides_before_any_pair(base, head, verdict):
    row = row_of(Outcome(base, "why"), Outcome(head, "why"), Pairs("1", 0.05, False))
    assert (row.verdict, row.ratio, "why" in row.reason) == (verdict, None, True)


@pytest.mark.parametrize("logs", [[], [0.0], [0.0, 0.0]])
def test_what_the_time_cuts_off_is_inconclusive_however_flat_it_looks(logs):
    assert (
        row_of(Outcome("ok"), Outcome("ok"), Pairs("1", 0.05, False, logs)).verdict
        == "inconclusive"
    )


def test_when_time_is_short_it_goes_to_what_looks_like_a_change():
    flat = Candidate(Pairs("1", 0.005, False, [0.01, -0.01]), seconds=10, sides="ab")
    suspect = Candidate(Pairs("1", 0.005, False, [0.08, 0.09]), seconds=2, sides="ab")
    assert next_round([flat, suspect, flat], seconds_left=200, startup=1.5) == [0, 1, 2]
    assert next_round([flat, suspect, flat], seconds_left=35, startup=1.5) == [1]
    assert next_round([flat, suspect, flat], seconds_left=4, startup=1.5) == []


def test_a_change_is_charged_only_for_the_processes_that_it_needs():
    pairs = Pairs("1", 0.005, False, [0.5])
    neighbours = [Candidate(pairs, seconds=0.1, sides=sides) for sides in ("ab", "bc", "xy", "ac")]
    assert next_round(neighbours, seconds_left=25, startup=1) == [0, 1, 3]


def test_one_series_that_this_machine_cannot_measure_leaves_the_job_undone():
    flat = Pairs("1", 0.05, False, [0.001, -0.001] * 3)
    for status, is_done in (("skipped", True), ("unmeasured", False)):
        sides = {"runs": (Outcome("ok"),) * 2, "other": (Outcome(status, "why"),) * 2}
        rows = {name: (row_of(*outcomes, flat), flat) for name, outcomes in sides.items()}
        assert (unfinished.why_not_done(rows) is None) == is_done


@pytest.mark.parametrize("library", ["c", "numba", "jax", "torch"])
def test_equal_counts_can_be_called_unchanged_on_every_backend(library):
    series = Series(
        "", "", None, "", "instructions", library, None, "instructions", "1", 1, None, False
    )
    pairs = pairing.new_pairs(series, 0.01, across_eras=False)
    while is_undecided(pairs):
        pairs.log_ratios.append(0.0)
    assert judge(pairs).kind == "unchanged"


def test_the_time_left_counts_the_pairs_that_each_series_still_needs():
    flat = Candidate(Pairs("1", 0.005, False, [0.001, -0.001]), seconds=2, sides="ab")
    noisy = Candidate(Pairs("1", 0.005, False, [0.2, -0.2]), seconds=1, sides="ab")
    assert seconds_to_finish([flat], startup=0.5) == 3 * (2 + 1)
    assert seconds_to_finish([flat, noisy], startup=0.5) == 3 * 2 + 38 * (1 + 1)
