import math
import random

import pytest

from pytensor_bench.analysis import blame, changes, steady
from pytensor_bench.asv_bridge import raw_steps
from pytensor_bench.stats.pairs import Pairs

NAME = "a.B.time_c"


def fill(made, truth, places=range(12), **options):
    for place in places:
        made.store(place, {NAME: truth}, [place - 1] if place else [], **options)


def found(made, suspects=()):
    trend = changes.trends(made.timeline(), suspects)[NAME]
    at = made.commits.index
    return [(each.verdict, at(each.before), at(each.after)) for each in trend.steps]


def spread(values):
    return max(values) / min(values)


def test_unchanged_code_is_flat_across_noise_and_machines_in_any_order(made):
    for place in random.Random(0).sample(range(12), 12):
        links = {0, place - 1} if place else ()
        made.store(place, {NAME: lambda _: 1.0}, links, machine=f"runner-{place % 3}")
    levels = changes.trends(made.timeline())[NAME].levels
    assert spread([math.exp(level.log) for level in levels.values()]) < 1.03
    assert spread([point.reading.value for point in levels]) > 1.5
    assert found(made) == []


def test_a_step_is_the_only_change_even_where_later_points_are_tied_across_it(made):
    for place in range(12):
        made.store(place, {NAME: lambda at: 1.1 if at >= 7 else 1}, {0, place - 1} if place else ())
    assert found(made) == [("slower", 6, 7)]


def test_slowdowns_below_the_threshold_are_caught_when_they_add_up(made):
    for place in range(4):
        made.store(place, {NAME: lambda at: 1.013**at}, {0, place - 1} if place else ())
    [change] = changes.trends(made.timeline())[NAME].steps
    assert (change.verdict, change.kind, change.before) == ("slower", "drift", made.commits[0])


def test_a_step_that_asv_suspects_is_unconfirmed_until_pairs_decide(made):
    for place in range(12):
        made.store(place, {NAME: lambda at: 2 if at >= 6 else 1}, noise=0.01)
    suspects = raw_steps.suspects(made.timeline())
    assert found(made, suspects) == [("unconfirmed", 5, 6)]
    assert not blame.findings(made.timeline(), changes.trends(made.timeline(), suspects))
    made.store(6, {NAME: lambda _: 2}, [5], noise=0.01)
    assert found(made, suspects) == []


@pytest.mark.parametrize(("later", "undone"), [(1.0, 8), (0.8, 8), (1.5, None)])
def test_a_slowdown_is_recovered_only_when_the_level_is_back(made, later, undone):
    fill(made, lambda at: 1 if at < 4 else 2 if at < 8 else later)
    slower = changes.trends(made.timeline())[NAME].steps[0]
    assert (slower.undone_at and made.commits.index(slower.undone_at)) == undone


def test_a_series_that_is_fixed_is_also_compared_with_its_last_number(made):
    for place, links in enumerate([[], [], [], [0]]):
        made.store(place, {NAME: [1, None, None, 2].__getitem__}, links)
    assert found(made) == [("broken", 0, 1), ("fixed", 2, 3), ("slower", 0, 3)]


def test_a_step_reaches_over_what_was_not_measured(made):
    made.store(0, {NAME: lambda _: 1})
    made.store(3, {"a.Other.time_c": lambda _: 1})
    made.store(9, {NAME: lambda at: 2 if at else 1}, [0])
    assert found(made) == [("slower", 0, 9)]


def test_no_commit_is_blamed_for_a_direct_row(made):
    for place in range(2):
        made.store(place, {"a.B.time_direct_jax": lambda at: 1 + at}, [0] if place else [])
    assert changes.trends(made.timeline()) == {}


def test_series_that_change_together_are_one_group_with_the_worst_first(made):
    truths = {f"a.{n}.time_c": lambda at, n=n: n if at else 1 for n in (2, 3)}
    for place in range(2):
        made.store(place, truths, [0] if place else [])
    [group] = blame.groups(blame.findings(made.timeline(), changes.trends(made.timeline())))
    assert [entry.series for entry in group.present] == ["a.3.time_c", "a.2.time_c"]


@pytest.mark.parametrize("count", [2, 3, 5, 20])
def test_a_charts_bar_covers_the_truth_nineteen_times_in_twenty_with_any_number_of_pairs(count):
    rng, covered = random.Random(count), 0
    for _ in range(2000):
        pairs = Pairs("1", 0.01, False, [rng.gauss(0, 0.02) for _ in range(count)])
        level = steady.level_of("point", [(steady.Level("root"), pairs.estimate)])
        covered += abs(level.log) < level.margin
    assert 0.935 <= covered / 2000 <= 0.98
