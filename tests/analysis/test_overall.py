"""The trend, and the distances by which any two points are compared."""

import itertools
import math
import random

import pytest

from pytensor_bench.analysis import changes, distances, overall

A, B = "a.A.time_c", "a.B.time_c"


def trend_of(made, truths, links=lambda place: [place - 1] * bool(place)):
    """A truth of 0 is not measured."""
    for place in range(6):
        measured = {name: truth for name, truth in truths.items() if truth(place) != 0}
        made.store(place, measured, links(place))
    timeline = made.timeline()
    steps = overall.lines(timeline, changes.trends(timeline))["c"].values()
    return pytest.approx([math.exp(step.level) for step in steps], rel=0.02)


def test_it_is_the_geometric_mean_against_the_start(made):
    truths = {A: lambda at: 4 if at >= 2 else 1, B: lambda at: 1 if at >= 4 else 9}
    others = {"a.A.time_direct_numpy": lambda at: 1 + at, "a.A.time_jax": lambda at: 1 + at}
    assert trend_of(made, truths | others) == [1, 1, 2, 2, 2 / 3, 2 / 3]


def test_a_series_joins_without_moving_it_and_counts_from_then_on(made):
    truths = {A: lambda at: [1, 2, 2, 2, 8, 8][at], B: lambda at: 100 * (at >= 3)}
    assert trend_of(made, truths) == [1, 2, 2, 2, 4, 4]


@pytest.mark.parametrize("lack", [None, 0])
def test_one_that_breaks_or_stops_keeps_its_last_value_and_its_weight(made, lack):
    truths = {A: lambda at: 4 if at >= 4 else 1, B: lambda at: lack if at >= 2 else 100}
    assert trend_of(made, truths) == [1, 1, 1, 1, 2, 2]


def test_what_it_did_while_broken_shows_where_it_returns(made):
    truths = {A: lambda _: 1, B: lambda at: [1, 1, None, None, 4, 4][at]}
    links = {0: [], 4: [1, 3]}
    assert trend_of(made, truths, lambda at: links.get(at, [at - 1])) == [1, 1, 1, 1, 2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_two_distances_never_give_less_error_than_the_links_between_the_points(made, seed):
    rng = random.Random(seed)
    for place in range(14):
        made.store(place, {A: lambda _: 1}, [rng.randrange(place)] if place else [])
    trend = changes.trends(made.timeline())[A]
    found = distances.of(trend)

    def path(level):
        return {level, *path(level.start)} if level else set()

    for one, other in itertools.combinations(trend.levels, 2):
        links = path(trend.levels[one]) ^ path(trend.levels[other])
        exact, (a, b) = sum(each.margin**2 for each in links), (found[one], found[other])
        given = abs(a.along - b.along) + a.aside + b.aside
        assert given == pytest.approx(exact) if a.along != b.along else given > 0.999 * exact
