"""`run --affected` on made-up histories. An effect of 1 changes the code and not the time."""

import functools
import math
import random
import statistics
from dataclasses import replace

import pytest

from pytensor_bench.analysis import changes
from pytensor_bench.model.series import Outcome
from pytensor_bench.model.signature import Signature
from pytensor_bench.plans.carry import Carrier
from pytensor_bench.plans.sweep import Sweep
from pytensor_bench.system.errors import UnbuildableError
from scripts.simulation.machine import Machine
from scripts.simulation.project import Project

MANY = [f"w{number}" for number in range(110)]
EVERYTHING = dict.fromkeys(MANY, 1.0)


class Signing(Machine):
    signer = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unbuildable, self.signed = set(), set()

    def target(self, commit, era=None):
        if commit in self.unbuildable:
            raise UnbuildableError("it has a syntax error")
        return super().target(commit)

    def source(self, target):
        return str([c for c in self.repository.behind(target.label) if self.repository.effects[c]])

    def signatures(self, target, chosen):
        self.signed.update((series.workload, target.label) for series in chosen)
        behind, effects = self.repository.behind(target.label), self.repository.effects
        codes = {s.name: str([c for c in behind if s.workload in effects[c]]) for s in chosen}
        return {name: Signature({"runtime": {"call": code}}, code) for name, code in codes.items()}


def made(works, seed=0, process="quiet"):
    project = Project(works)
    project.machine = Signing(project.repository, seed, process)
    return project


def swept(project, commits=None, deadline=0, is_binding=False, threshold=0.1):
    """Without time to spare, unless a deadline is given. Returns the steps, and the gaps."""
    store, commits = project.store, commits or project.repository.behind(project.repository.tip)
    job = replace(project._job(store, list(project.series)), threshold=threshold)

    def keep(commit, sampled, versions):
        ok = Outcome("ok")
        values = {series: (ok, statistics.median(each.samples)) for series, each in sampled.items()}
        store.add(project.machine.name, commit, values, 0)

    sweep = Sweep(Carrier(job, functools.partial(project._raw, store), lambda _: 0), keep, commits)
    sweep.screen()
    sweep.follow_up(deadline, is_binding)
    sweep.spread()
    steps = changes.worst_first(changes.trends(job.timeline()))
    found = {(job.series[s.series].workload, s.verdict, s.before, s.after) for s in steps}
    return found, sweep.left_out()


def step(project, work, verdict, commit):
    return work, verdict, project.repository.parents[commit], commit


def valued(project, work):
    return list(project.timeline(project.store).points[project.series[work].name])


def test_a_small_selection_has_a_value_everywhere_and_shows_a_slowdown_that_is_reverted():
    project = made("ab")
    push = project.repository.push
    _, slowed, _, reverted, _ = push(a=1), push(a=1.5), push(), push(a=1 / 1.5), push(a=1)
    found, gaps = swept(project)
    assert found == {step(project, "a", "slower", slowed), step(project, "a", "faster", reverted)}
    assert not gaps and len(valued(project, "a")) == len(valued(project, "b")) == 6
    assert not any(
        project.series["b"].name in own
        for record in project.store.records()
        for own in record.notes.pairs.values()
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_large_selection_lays_each_lasting_change_on_its_commit_for_a_few_pairs(seed):
    project, rng, expected = made(MANY, seed), random.Random(seed), set()
    effects = dict(zip(rng.sample(MANY, 4), [1.3, 2.0, 0.7, "broken"], strict=True))
    places = {work: rng.randrange(16) for work in effects}
    for place in range(16):
        own = {work: effect for work, effect in effects.items() if places[work] == place}
        later = {w: "broken" for w, e in effects.items() if e == "broken" and places[w] < place}
        commit = project.repository.push(**EVERYTHING | own | later)
        project.repository.push()
        verdicts = {
            w: e if e == "broken" else "slower" if e > 1 else "faster" for w, e in own.items()
        }
        expected |= {step(project, work, verdict, commit) for work, verdict in verdicts.items()}
    found, gaps = swept(project)
    assert found == expected
    assert project.machine.pairs_made < 16 * len(MANY) / 5
    points = project.timeline(project.store).points
    for name, own in points.items():
        assert len(own) == 33 - 2 * gaps.get(name, 0)


def test_what_a_commit_changes_in_a_few_series_is_timed_there_even_if_it_is_undone():
    project = made(MANY)
    push = project.repository.push
    push(**EVERYTHING)
    slowed, _, undone = push(w50=2, w51=1), push(**EVERYTHING), push(w50=0.5, w51=1)
    push(**EVERYTHING)
    assert swept(project)[0] == {
        step(project, "w50", "slower", slowed),
        step(project, "w50", "faster", undone),
    }


def test_a_gap_is_reported_and_time_to_spare_fills_it():
    project = made(MANY)
    push = project.repository.push
    slowed, undone = push(**EVERYTHING | {"w50": 2}), push(**EVERYTHING | {"w50": 0.5})
    found, gaps = swept(project)
    assert not found and gaps[project.series["w50"].name] == 1
    assert slowed not in valued(project, "w50")
    assert swept(project, deadline=math.inf) == (
        {step(project, "w50", "slower", slowed), step(project, "w50", "faster", undone)},
        {},
    )


def test_steps_that_are_each_too_small_are_one_drift():
    project = made("a")
    commits = [project.repository.tip, *(project.repository.push(a=1.03) for _ in range(8))]
    assert swept(project)[0] == {("a", "slower", commits[0], commits[-1])}


def test_a_slow_series_among_many_is_not_signed_at_each_commit_and_waits_for_time():
    project = made([*MANY, "cold", "torch"])
    project.series["cold"] = replace(project.series["cold"], caches="cold")
    project.series["torch"] = replace(project.series["torch"], layer="torch")
    effects = [{"w0": 1}] * 5 + [{"cold": 2}, {"torch": "broken"}] + [{"w0": 1}] * 6
    commits = [project.repository.push(**each) for each in effects]
    broken = step(project, "torch", "broken", commits[6])
    whole = "cold", "unconfirmed", project.repository.parents[commits[0]], commits[-1]
    assert swept(project)[0] == {broken, whole}
    assert sum(work == "cold" for work, _ in project.machine.signed) == 2
    found, _ = swept(project, deadline=math.inf)
    assert found == {broken, step(project, "cold", "slower", commits[5])}


@pytest.mark.parametrize("is_binding", [False, True])
def test_quick_series_use_up_the_time_of_slow_ones_only_under_a_budget(monkeypatch, is_binding):
    project = made([*MANY, "cold"])
    project.series["cold"] = replace(project.series["cold"], caches="cold")
    effects = [{"w0": 1}, dict.fromkeys(MANY, 2), {"cold": 2}, {"w0": 1}, {"w0": 1}]
    commits = [project.repository.push(**each) for each in effects]
    swept(project, is_binding=True)
    monkeypatch.setattr("time.monotonic", lambda: project.machine.pairs_made)
    found, _ = swept(project, deadline=project.machine.pairs_made + 50, is_binding=is_binding)
    assert (step(project, "cold", "slower", commits[2]) in found) is not is_binding


def test_a_second_run_times_nothing_and_one_that_was_cut_short_is_finished():
    project = made(MANY)
    commits = [project.repository.push(**EVERYTHING | {"w7": 1 + (n == 3)}) for n in range(9)]
    assert {each[1] for each in swept(project, is_binding=True)[0]} == {"unconfirmed"}
    found, _ = swept(project)
    assert found == {step(project, "w7", "slower", commits[3])}
    before = project.machine.pairs_made
    assert swept(project)[0] == found and project.machine.pairs_made == before


def test_a_commit_that_does_not_install_and_one_off_the_line_are_stepped_around():
    project = made("a")
    repository = project.repository
    first = repository.tip
    aside = repository.commit_on(first, {"a": 0.5})
    unbuildable, last = repository.push(a="broken"), repository.push(a="fixed")
    project.machine.unbuildable.add(unbuildable)
    project.other_tips.append(aside)
    swept(project, [first, aside, unbuildable, last])
    points = project.timeline(project.store).points[project.series["a"].name]
    assert [points[c].is_ok for c in (first, aside, unbuildable, last)] == [True, True, False, True]
    assert {
        base.commit for base, _ in project.timeline(project.store).pairs_into(points[last])
    } == {first}
