"""The search on made-up histories. Nothing is timed."""

import math
import random

from hypothesis import given
from hypothesis import strategies as st

from pytensor_bench.plans.narrowing import Search, first_of_state
from pytensor_bench.stats.pairs import Pairs, is_undecided, judge


class MadeUp:
    def __init__(self, steps, length, seed=0, holes=(), noise=0.012, outliers=0.0):
        """`steps` gives the ratio that each commit brings."""
        self.last, self.holes, self.pairs = length, set(holes), {}
        self._steps, self._rng, self._noise, self._outliers = (
            steps,
            random.Random(seed),
            noise,
            outliers,
        )

    def measure(self, low, high, aim, wants_more):
        assert low not in self.holes
        if high in self.holes:
            return None
        truth = sum(math.log(ratio) for at, ratio in self._steps.items() if low < at <= high)
        pairs = self.pairs.setdefault((low, high, aim), Pairs("1", 0.05, False))
        while wants_more(pairs):
            is_wild = self._rng.random() < self._outliers
            pairs.log_ratios.append(truth + self._rng.gauss(0, 0.2 if is_wild else self._noise))
        return pairs

    def search(self, hints=()):
        whole = self.measure(0, self.last, "judge", is_undecided)
        return Search(self.measure, hints).changes(0, self.last, whole)

    def ends_found(self):
        return [(each.kind, each.low, each.high) for each in self.search()]


SEEDS = st.integers(0, 10_000)


@given(st.integers(1, 200), st.data(), st.sampled_from([1.08, 0.9, 2.0]), SEEDS)
def test_one_step_is_found_wherever_it_is_and_whatever_does_not_build(length, data, ratio, seed):
    culprit = data.draw(st.integers(1, length))
    holes = data.draw(st.sets(st.integers(1, length), max_size=12)) - {length}
    low = max(at for at in range(culprit) if at not in holes)
    high = min(at for at in range(culprit, length + 1) if at not in holes)
    assert MadeUp({culprit: ratio}, length, seed, holes).ends_found() == [("step", low, high)]


@given(
    st.dictionaries(st.integers(1, 64), st.sampled_from([1.15, 1.5]), min_size=2, max_size=4), SEEDS
)
def test_several_steps_are_each_found_with_their_size(steps, seed):
    found = MadeUp(steps, 64, seed).search()
    assert [each.high for each in found] == sorted(steps)
    assert all(abs(each.judgement.ratio / steps[each.high] - 1) < 0.04 for each in found)


def test_a_speed_up_that_a_larger_slowdown_hides_is_found_too():
    assert MadeUp({10: 0.8, 40: 2.0}, 64).ends_found() == [("step", 9, 10), ("step", 39, 40)]


@given(st.sampled_from([1, 2, 64]), SEEDS)
def test_a_fluke_at_the_ends_of_a_flat_range_is_withdrawn(length, seed):
    history = MadeUp({}, length, seed)
    fluke = Pairs("1", 0.05, False, [0.08, 0.081, 0.079, 0.08, 0.082])
    history.pairs[0, length, "judge"] = fluke
    assert judge(fluke).verdict == "slower"
    assert history.search() == []
    assert history.pairs[0, length, "confirm"].log_ratios


@given(SEEDS)
def test_a_drift_is_not_laid_at_one_commit(seed):
    assert MadeUp(dict.fromkeys(range(1, 65), 1.003), 64, seed).ends_found() == [("drift", 0, 64)]


def test_a_step_is_told_from_the_drift_around_it():
    steps = dict.fromkeys(range(1, 33), 1.004) | {50: 1.4}
    assert MadeUp(steps, 64).ends_found() == [("drift", 0, 49), ("step", 49, 50)]


def test_wild_pairs_cost_time_and_hardly_ever_the_answer():
    found = [MadeUp({37: 1.08}, 64, seed, outliers=0.1).ends_found() for seed in range(200)]
    assert sum(("step", 36, 37) in each for each in found) >= 196
    assert not [step for each in found for step in each if step[0] == "step" and step[2] != 37]


def test_a_search_that_is_repeated_on_its_pairs_measures_nothing_more():
    history = MadeUp({23: 1.1}, 64)
    first, count = history.search(), sum(len(each.log_ratios) for each in history.pairs.values())
    assert history.search() == first
    assert sum(len(each.log_ratios) for each in history.pairs.values()) == count < 45


def test_another_series_step_is_tried_first_and_is_not_taken_on_trust():
    history = MadeUp({23: 1.1}, 64)
    assert [each.high for each in history.search(hints=[(22, 23)])] == [23]
    assert len(history.pairs) == 2
    assert [each.high for each in MadeUp({23: 1.1}, 64).search(hints=[(9, 10)])] == [23]


@given(st.integers(1, 100), st.sets(st.integers(1, 99), max_size=20))
def test_the_first_broken_commit_is_found_between_those_that_do_not_build(first, holes):
    def state(at):
        return "unbuildable" if at in holes else "broken" if at >= first else "ok"

    low, high = first_of_state(0, 100, state)
    assert (state(low), state(high)) == ("ok", "broken")
    assert set(range(low + 1, high)) <= holes
