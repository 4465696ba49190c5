from collections import Counter

from pytensor_bench.explaining.gathering import Evidence, Side
from pytensor_bench.explaining.leads import leads
from pytensor_bench.explaining.profiles import Function, stacks
from pytensor_bench.verdicts.rows import Row


def function(own, file="a.py", **callees):
    return Function(file, 1, own, own + sum(callees.values()), Counter(callees))


def found(before, after, verdict="slower"):
    sides = [
        Side(label, seconds=sum(each.own for each in profile.values()), profile=profile)
        for label, profile in (("old", before), ("new", after))
    ]
    return leads(Evidence(None, Row(verdict), *sides))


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
