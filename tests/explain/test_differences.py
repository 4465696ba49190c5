import re
from collections import Counter

from pytensor_bench.explain.differences import differences
from pytensor_bench.explain.evidence import Evidence, Side
from pytensor_bench.explain.profiles import Function, stacks
from pytensor_bench.model.verdict import Judgement
from pytensor_bench.reports.document import as_text
from pytensor_bench.reports.explanation import details


def function(own, file="a.py", **callees):
    return Function(file, 1, own, own + sum(callees.values()), Counter(callees))


def found(before, after, verdict="slower"):
    sides = [
        Side(label, seconds=sum(each.own for each in profile.values()), profile=profile)
        for label, profile in (("old", before), ("new", after))
    ]
    return differences(Evidence(None, Judgement(verdict), *sides))


BEFORE = {"call": function(1, kernel=5), "kernel": function(5)}


def test_a_new_function_that_costs_leads_and_one_that_only_passes_the_call_on_does_not():
    after = {
        "call": function(1, relay=9.1),
        "relay": function(0.1, thunk=9),
        "thunk": function(0, kernel=5, check=4),
        "kernel": function(5),
        "check": function(4),
    }
    before = {"call": function(1, thunk=5), "thunk": function(0, kernel=5), "kernel": function(5)}
    assert [lead.split()[0] for lead in found(before, after)] == ["check"]
    assert found(before, after, verdict="inconclusive") == []


def test_many_small_functions_are_added_up_by_their_file():
    small = {f"small{n}": function(0.2, "types.py") for n in range(20)}
    after = BEFORE | small | {"call": function(1, kernel=5, **dict.fromkeys(small, 0.2))}
    [lead] = found(BEFORE, after)
    assert "add 4.00 s, most of all in types.py" in lead


def test_a_recursive_function_makes_a_finite_flame_graph_no_wider_than_its_caller():
    [top] = stacks(
        {"call": function(1, walk=4), "walk": Function("", 9, 4, 4, Counter(walk=3))}
    ).children
    assert (top.seconds, [(each.name, each.seconds, each.children) for each in top.children]) == (
        5,
        [("walk", 4, [])],
    )


def test_a_wrapper_too_small_to_tell_beside_its_kernel_gets_no_time_and_no_blame():
    base = Side("old", seconds=10e-3, kernel_seconds=9.783e-3, split_margin=0.3e-3)
    head = Side("new", seconds=20e-3, kernel_seconds=20e-3, split_margin=0.6e-3)
    text = as_text(details(Evidence(None, Judgement("slower"), base, head)))
    assert re.search(r"wrapper +too small to tell +too small to tell *$", text, re.M)
    assert "+10.2 ms" in text
    head = Side("new", seconds=10.4e-3, kernel_seconds=9.8e-3, split_margin=0.3e-3)
    assert differences(Evidence(None, Judgement("slower"), base, head)) == []


def test_no_difference_is_printed_where_no_change_is_confirmed():
    after = BEFORE | {"kernel": function(5.2)}
    sides = Side("old", seconds=6, profile=BEFORE), Side("new", seconds=6.2, profile=after)
    assert "+" not in as_text(details(Evidence(None, Judgement("inconclusive"), *sides)))
    assert "+200 ms" in as_text(details(Evidence(None, Judgement("slower"), *sides)))
