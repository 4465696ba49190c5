"""`run --affected` on made-up histories. An effect of 1 changes the code and not the time."""

import random
from dataclasses import replace

import pytest

from pytensor_bench.analysis import changes
from scripts.simulation.project import Project

MANY = [f"w{number}" for number in range(110)]
EVERYTHING = dict.fromkeys(MANY, 1.0)


def made(works, seed=0, stages=()):
    project = Project([*works, *stages], seed)
    project.only_affected, project.threshold = True, 0.1
    for work in stages:
        project.series[work] = replace(project.series[work], role="lifecycle", caches="cold")
    return project


def found_by_run(project):
    project.run(project.repository.behind(project.repository.tip))
    steps = changes.worst_first(changes.trends(project.timeline(project.store)))
    return {(each.series.split(".")[1], each.verdict, each.before, each.after) for each in steps}


def step(project, work, verdict, commit):
    return work, verdict, project.repository.parents[commit], commit


def valued(project, work):
    return list(project.timeline(project.store).points[project.series[work].name])


def test_there_is_a_value_everywhere_and_pairs_only_where_the_code_changes():
    project = made("ab")
    push = project.repository.push
    _, slowed, _, reverted, _ = push(a=1), push(a=1.5), push(), push(a=1 / 1.5), push(a=1)
    assert found_by_run(project) == {
        step(project, "a", "slower", slowed),
        step(project, "a", "faster", reverted),
    }
    assert len(valued(project, "a")) == len(valued(project, "b")) == 6
    paired = (own for each in project.store.records() for own in each.notes.pairs.values())
    assert not any(project.series["b"].name in own for own in paired)


def test_a_slowdown_that_comes_and_goes_is_found_among_many_series_that_differ():
    project = made(MANY)
    push = project.repository.push
    slowed, undone = push(**EVERYTHING | {"w50": 2}), push(**EVERYTHING | {"w50": 0.5})
    assert found_by_run(project) == {
        step(project, "w50", "slower", slowed),
        step(project, "w50", "faster", undone),
    }


def test_steps_that_are_each_too_small_are_one_drift():
    project = made("a")
    commits = [project.repository.tip, *(project.repository.push(a=1.03) for _ in range(5))]
    [(_, verdict, before, after)] = found_by_run(project)
    assert (verdict, before) == ("slower", commits[0]) and after in commits[-2:]


@pytest.mark.parametrize("seed", range(4))
def test_life_cycle_series_are_halved_where_their_ends_differ(seed):
    effects = {"slowed": 1.3, "sped": 0.7, "broken": "broken", "flat": 1}
    project, rng, expected = made("a", seed, effects), random.Random(seed), set()
    places = {work: rng.randrange(32) for work in effects}
    for place in range(32):
        own = {work: effect for work, effect in effects.items() if places[work] == place}
        commit = project.repository.push(**dict.fromkeys(["slowed", "sped", "flat"], 1) | own)
        verdicts = {"slowed": "slower", "sped": "faster", "broken": "broken"}
        expected |= {step(project, work, verdicts[work], commit) for work in own.keys() & verdicts}
    assert found_by_run(project) == expected
    assert len(valued(project, "flat")) == 2 and len(valued(project, "slowed")) <= 7


def test_a_second_run_times_nothing_and_one_that_was_cut_short_is_finished():
    project = made(MANY[:20])
    commits = [project.repository.push(**EVERYTHING | {"w7": 1 + (n == 3)}) for n in range(9)]
    project.budget = 30
    assert project.run(commits) == 2
    project.budget = None
    found = found_by_run(project)
    assert found == {step(project, "w7", "slower", commits[3])}
    before = project.machine.pairs_made
    assert found_by_run(project) == found and project.machine.pairs_made == before


def test_a_commit_that_does_not_install_and_one_off_the_line_are_stepped_around():
    project = made("a")
    repository = project.repository
    first = repository.tip
    aside = repository.commit_on(first, {"a": 0.5})
    unbuildable, last = repository.push(a="broken"), repository.push(a="fixed")
    project.machine.unbuildable.add(unbuildable)
    project.other_tips.append(aside)
    project.run([first, aside, unbuildable, last])
    timeline = project.timeline(project.store)
    points = timeline.points[project.series["a"].name]
    assert [points[c].is_ok for c in (first, aside, unbuildable, last)] == [True, True, False, True]
    assert {base.commit for base, _ in timeline.pairs_into(points[last])} == {first}
