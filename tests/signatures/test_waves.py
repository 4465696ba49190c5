"""What is timed first, and what is left, on a made-up clock."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pytensor_bench.measure import pairing, waves
from pytensor_bench.model.signature import EDITED, FAILURE
from pytensor_bench.reports.comparison import _why_not_done, with_affected
from pytensor_bench.signatures.affected import Affected
from pytensor_bench.stats.rows import IDENTICAL, NOT_TIMED, SCREENED
from pytensor_bench.store import listing

WRAPPER = {"runtime": ["Function.__call__"]}
CALLS = [f"a.W{number}.time_c" for number in range(300)]


def case(
    differences, budget=None, seconds_each=7.5, suspects=(), soft_limit=None, spent=60, **sizes
):
    """The series in each wave, each one's row, the seconds, and why the job was not done."""
    chosen = [
        listing.described(n, "1", "bytes" if "Memory" in n else "seconds") for n in differences
    ]
    chosen = [replace(each, caches="cold") if "Cold" in each.name else each for each in chosen]
    chosen = [replace(each, role="test") if "pytest." in each.name else each for each in chosen]
    chosen = [replace(each, layer="pymc") if "pymc" in each.name else each for each in chosen]
    found = Affected(differences, sizes={n: sizes.get(n.split(".")[1], 9) for n in differences})
    found = replace(found, edits=frozenset(["a.py::rewrite", "b.py::link"]))
    planned = waves.plan(chosen, found, bool(budget), bool(soft_limit))
    comparisons = pairing.new_comparisons(chosen, None, None, False, None)
    seen = SimpleNamespace(waves=[], seconds=0.0, comparisons=comparisons)

    def pair(wave, own):
        seen.waves.append([each.series.name for each in wave])
        seen.seconds += min(own.most_seconds, seconds_each * len(wave))
        for each in wave[: int(own.most_seconds / seconds_each)]:
            each.samples.append(([1], [1]))
            if each.series.name in suspects:
                each.pairs.log_ratios.append(math.log(suspects[each.series.name]))
        return {}

    waves.settle(comparisons, found, planned, budget, spent, pair, lambda: seen.seconds, soft_limit)
    seen.rows = {each.series.name: each.row for each in comparisons}
    results = [
        {"benchmark": c.series.name, "verdict": c.row.verdict, "samples": c.samples}
        for c in comparisons
    ]
    data = with_affected({"results": results, "not_done": None}, found, planned)
    seen.not_done, seen.not_timed = data["not_done"], data["not_timed"]
    return seen


def test_a_few_that_differ_are_all_timed_together_and_nothing_else_is():
    seen = case({name: WRAPPER if name in CALLS[:5] else {} for name in CALLS})
    assert seen.waves == [CALLS[:5]] and not seen.not_done
    assert all(seen.rows[name] == IDENTICAL for name in CALLS[5:])


def test_when_all_differ_the_simplest_with_each_difference_come_first_and_the_rest_are_left():
    differences = dict.fromkeys(CALLS, WRAPPER) | {CALLS[250]: WRAPPER | {"graph": ["Scan"]}}
    seen = case(differences, W299=1)
    assert seen.waves[0][:2] == [CALLS[299], CALLS[250]]
    assert seen.seconds <= 240 and not seen.not_done
    timed = {each.series.name for each in seen.comparisons if each.samples}
    assert {name for name, row in seen.rows.items() if row == NOT_TIMED} == {*CALLS} - timed


def test_when_many_differ_the_others_get_one_pair_each_and_those_with_new_code_come_first():
    code = WRAPPER | {"generated code": ["C of Sum"]}
    seen = case(dict.fromkeys(CALLS, WRAPPER) | dict.fromkeys(CALLS[-9:], code), seconds_each=2)
    assert seen.waves[1][:8] == CALLS[-8:] and sum(map(len, seen.waves)) > 100
    for each in seen.comparisons:
        each.pairs.log_ratios[:] = [0.01] * len(each.samples)
    assert [each.series.name for each in seen.comparisons if each.is_open] == [CALLS[0], CALLS[-9]]


def test_the_others_get_a_look_even_if_the_witnesses_have_taken_the_usual_time():
    seen = case({n: {"graph": [str(min(place, 35))]} for place, n in enumerate(CALLS)})
    assert len(seen.waves[0]) == 36 and seen.rows[CALLS[40]] != NOT_TIMED
    assert seen.rows[CALLS[70]] == NOT_TIMED and not seen.not_done


@pytest.mark.parametrize(("witnesses", "timed"), [(4, 16), (36, 36)])
def test_a_soft_limit_counts_from_the_start_and_never_costs_a_witness(witnesses, timed):
    differences = {n: {"graph": [str(min(place, witnesses - 1))]} for place, n in enumerate(CALLS)}
    seen = case(differences, soft_limit=180)
    assert seen.waves[0] == CALLS[:witnesses] and not seen.not_done
    assert sum(row != NOT_TIMED for row in seen.rows.values()) == timed


def test_under_a_soft_limit_one_case_of_a_test_is_a_witness_and_so_is_each_edited_one():
    names = [f"pytest.f.test_{n}.track_time({case})" for n in range(2) for case in range(3)]
    differences = dict.fromkeys(names, WRAPPER) | {n: {"workload": [EDITED]} for n in names[3:]}
    assert sorted(*case(differences, soft_limit=1).waves) == [names[0], *names[3:]]


def test_a_gate_that_starts_cold_still_times_its_witnesses():
    seen = case({name: {"graph": [name]} for name in CALLS[:30]}, soft_limit=180, spent=12 * 60)
    assert NOT_TIMED not in seen.rows.values() and not seen.not_done


@pytest.mark.parametrize("minutes", [12, 13, 40])
def test_signatures_that_take_the_whole_limit_leave_the_pairs_eight_minutes(minutes):
    few = case({name: {"graph": [name]} for name in CALLS[:30]}, spent=minutes * 60)
    assert NOT_TIMED not in few.rows.values() and not few.not_done
    many = case({name: {"graph": [name]} for name in CALLS}, spent=minutes * 60)
    assert 7 * 60 < many.seconds <= 8 * 60 and "timed in no series" in many.not_done


def test_a_budget_that_is_large_enough_times_all():
    seen = case(dict.fromkeys([*CALLS, "a.A.track_c", "a.B.track_c"], WRAPPER), budget=9999)
    assert NOT_TIMED not in seen.rows.values()


def test_an_edit_to_the_compiler_is_timed_once_for_time_and_once_for_memory():
    names = ["a.Cold.track_c", "a.Rewrite.track_c", "a.Rewrite.track_numba", "a.Memory.track_c"]
    seen = case({name: {"compiler": ["function"]} for name in names})
    assert seen.waves == [["a.Rewrite.track_c", "a.Memory.track_c"]]


def test_new_generated_code_is_compiled_from_cold_too():
    names = ["a.W.time_c", "a.Cold.track_c"]
    seen = case({name: {"generated code": ["C of Sum"]} for name in names})
    assert seen.waves == [names[:1], names[1:]]


@pytest.mark.parametrize(
    ("name", "small", "large"), [("a.Cold.track_c", 0.05, 0.3), ("a.Rewrite.track_c", 0.02, 0.05)]
)
def test_compiling_gets_more_than_one_pair_only_if_it_looks_like_a_change(name, small, large):
    [own] = case({name: {"compiler": ["function"]}}).comparisons
    own.pairs.log_ratios[:] = [small]
    assert not own.is_open and own.row.reason == SCREENED and not _why_not_done([own])
    own.pairs.log_ratios[:] = [large]
    assert own.is_open and "look like a change" in _why_not_done([own])


def test_of_many_tests_that_differ_each_function_gets_a_look_and_an_edited_one_a_verdict():
    names = [f"pytest.f.test_{n}.track_time({case})" for n in range(12) for case in range(5)]
    seen = case(dict.fromkeys(names, WRAPPER) | {names[7]: {"workload": [EDITED]}})
    [wave] = seen.waves
    assert len(wave) == 16 and len({name.partition("(")[0] for name in wave}) == 12
    for each in seen.comparisons:
        each.pairs.log_ratios[:] = [0.05 if each.series.name == names[0] else 0.01]
    assert [each.series.name for each in seen.comparisons if each.is_open] == [names[0], names[7]]
    assert NOT_TIMED not in case(dict.fromkeys(names, WRAPPER), budget=9999).rows.values()


def test_with_a_budget_compiling_is_paired_until_it_is_settled():
    [own] = case({"a.Rewrite.track_c": {"compiler": ["function"]}}, budget=999).comparisons
    own.pairs.log_ratios[:] = [0.0]
    assert own.is_open


def test_a_difference_that_no_series_was_timed_for_makes_the_report_incomplete():
    seen = case({name: {"graph": [name]} for name in CALLS}, seconds_each=30)
    assert seen.seconds + 60 <= 15 * 60
    assert "timed in no series" in seen.not_done


def test_the_time_that_is_left_goes_to_a_change_that_its_wave_did_not_settle():
    seen = case({name: {"graph": [name]} for name in CALLS[:50]}, suspects={CALLS[3]: 1.1})
    assert seen.waves == [CALLS[:40], CALLS[40:50], [CALLS[3]]]


@pytest.mark.parametrize("ratio", [3.7, 0.5])
def test_a_large_change_is_pursued_before_the_next_waves_use_up_the_time(ratio):
    seen = case({n: {"graph": [n]} for n in CALLS}, suspects={CALLS[3]: ratio, CALLS[4]: 1.1})
    assert seen.waves[:3] == [CALLS[:40], [CALLS[3]], CALLS[40:80]]


def test_each_series_that_starts_or_stops_failing_is_tried():
    broken = {"runtime": [FAILURE]}
    seen = case({name: broken if name in CALLS[-3:] else WRAPPER for name in CALLS})
    assert {*CALLS[-3:]} <= {*seen.waves[0]}


def test_a_models_cold_compile_waits_for_a_budget_and_what_only_it_would_time_is_named():
    cold = {"lifecycle.pymcCold.track_c": {"compiler": ["a.py::rewrite", "c.py", "b.py::link"]}}
    both = cold | {"lifecycle.pymcRewrite.track_c": {"compiler": ["a.py::rewrite"]}}
    seen = case(both)
    assert seen.waves == [["lifecycle.pymcRewrite.track_c"]]
    assert (seen.not_timed, seen.not_done) == (["b.py::link"], None)
    for seen in case(both, budget=600), case(cold):
        assert any("lifecycle.pymcCold.track_c" in wave for wave in seen.waves)
        assert seen.not_timed == []
