"""One story each. test_nights.py mixes them all."""

import math
from dataclasses import replace

import pytest

from pytensor_bench.analysis import changes
from pytensor_bench.model.series import Outcome
from pytensor_bench.store.accepted import Acceptance, Accepted
from pytensor_bench.store.watch_state import Alert
from scripts.simulation.machine import Machine, MemoryJournal
from scripts.simulation.project import Project
from tests.plans.stories import EACH_KIND, NOTHING, sharded


def why_closed(project, commit):
    return project.store.state.alerts[commit].why_closed


@EACH_KIND
def test_an_alert_opens_once_at_the_guilty_commit_and_closes_at_the_cure(project, push, harm, cure):
    guilty = push(a=harm)
    assert project.watch() == ([guilty], [])
    push()
    assert project.watch() == NOTHING
    mended = push(a=cure)
    assert project.watch() == ([], [guilty])
    assert why_closed(project, guilty) == f"Recovered by {mended[:8]}."


def test_a_revert_closes_its_own_alert_and_not_a_later_one(project, push):
    first = push(a=1.2)
    project.watch()
    second = push(a=1.6)
    project.watch()
    push(a=1 / 1.2)
    assert project.watch() == ([], [first])
    push(a=1 / 1.25)
    assert project.watch() == NOTHING
    push(a=1 / 1.28)
    assert project.watch() == ([], [second])


def test_an_accepted_slowdown_closes(project, push):
    guilty = push(a=1.5)
    project.watch()
    project.accepted = Accepted((Acceptance(guilty[:8], "worth it"),))
    assert project.watch() == ([], [guilty])


@EACH_KIND
@pytest.mark.parametrize("pairs", [True, False], ids=["run", "asv run"])
def test_measuring_the_guilty_commit_and_its_parent_keeps_the_alert_open(
    project, push, harm, cure, pairs
):
    guilty = push(a=harm)
    project.watch()
    project.run([project.repository.parents[guilty], guilty], pairs)
    assert project.conclude(project.store) == project.watch() == NOTHING
    push(a=cure)
    assert project.watch() == ([], [guilty])


@EACH_KIND
def test_a_regression_between_two_commits_that_were_run_by_hand_is_raised(
    project, push, harm, cure
):
    guilty = push(a=harm)
    project.run([project.repository.parents[guilty], guilty])
    assert project.watch() == ([guilty], [])


def test_filling_in_the_guilty_commit_does_not_pair_every_later_night_again(project, push):
    guilty = push(a=1.5)
    for _ in range(30):
        project.watch()
        push()
    project.watch()
    project.run([guilty])
    before = project.machine.pairs_made
    project.watch()
    assert project.machine.pairs_made - before < 40


@EACH_KIND
def test_a_cure_in_a_patch_release_off_the_branch_recovers_nothing(project, push, harm, cure):
    guilty, repository = push(a=harm), project.repository
    project.watch()
    patch = repository.commit_on(repository.tip, {"a": cure})
    repository.tags.add(patch)
    project.run([patch])
    push()
    assert project.watch() == NOTHING
    assert changes.worst_first(changes.trends(project.timeline(project.store)))[0].is_present
    push(a=cure)
    assert project.watch() == ([], [guilty])


def test_real_failures_straight_after_a_dismissed_flake_are_raised(project, push):
    project.machine.flaky_commits = [project.repository.push()] * 4
    assert project.watch() == NOTHING
    guilty = push(a="broken")
    assert project.watch() == ([guilty], [])


@pytest.mark.parametrize("is_stored_as_broken", [False, True])
def test_a_series_that_the_machine_kills_blames_no_commit(project, push, is_stored_as_broken):
    push(a="broken")
    if is_stored_as_broken:
        project.run([project.repository.tip], pairs=False)
    time = project.machine.time

    def killed(series, commit):
        outcome, log = time(series, commit)
        return outcome if outcome.status == "ok" else Outcome("unmeasured", "killed"), log

    project.machine.time = killed
    assert project.watch() == NOTHING
    push()
    assert project.watch() == NOTHING
    assert "user.a.time_c could not be measured" in project.failure


def test_a_flake_does_not_dismiss_a_slowdown_between_the_same_commits(project, push):
    guilty = push(a=1.5)
    project.machine.flaky_commits = [project.repository.tip] * 4
    assert project.watch() == NOTHING
    project.run([project.repository.tip])
    assert project.watch() == ([guilty], [])


def test_a_broken_series_that_runs_once_by_chance_has_not_recovered(project, push):
    guilty = push(a="broken")
    project.watch()
    project.machine.flaky_commits = [project.repository.push()]
    assert project.watch() == NOTHING
    push()
    assert project.watch() == NOTHING
    push(a="fixed")
    assert project.watch() == ([], [guilty])


@pytest.mark.parametrize("harm", [1.5, "broken"])
@pytest.mark.parametrize("place", range(8))
def test_a_flake_during_the_search_blames_nobody_else(harm, place):
    project = Project("a")
    project.watch()
    commits = [project.repository.tip]
    commits += [project.repository.push(**({"a": harm} if n == 5 else {})) for n in range(1, 9)]
    project.machine.flaky_commits = [commits[place]] if harm != "broken" or place < 5 else []
    assert project.watch() == ([commits[5]], [])


def test_a_time_and_a_count_are_each_searched_at_their_own_threshold():
    project = Project("ab")
    project.series["b"] = replace(project.series["b"], unit="instructions")
    project.journal, thresholds = MemoryJournal(), set()
    project.journal.keep = lambda answers: thresholds.update(
        (each.question.series.unit, each.pairs.threshold) for each in answers
    )
    project.watch()
    project.repository.push()
    guilty = project.repository.push(a=1.5, b=1.2)
    assert project.watch() == ([guilty], [])
    assert len(project.store.state.alerts[guilty].benchmarks) == 2
    assert thresholds == {("seconds", 0.03), ("instructions", 0.005)}


EACH_EDIT = pytest.mark.parametrize(
    "edit", [("a", "2"), ("renamed", "1")], ids=["raised", "renamed"]
)


@EACH_KIND
@EACH_EDIT
@pytest.mark.parametrize("nights", [[], ["ab"], ["b", "ab"]], ids=["alone", "shards", "lost"])
def test_a_changed_workload_is_measured_on_the_guilty_commit_and_keeps_its_alert(
    project, push, harm, cure, edit, nights
):
    guilty = push(a=harm)
    project.watch()
    project.define("a", *edit)
    for shards in nights:
        push()
        assert sharded(project, shards) == NOTHING
    assert project.watch() == NOTHING
    assert project.store.state.alerts[guilty].benchmarks == [project.series["a"].name]
    point = project.timeline(project.store).points[project.series["a"].name][guilty]
    assert point.reading.version == edit[1]
    push(a=cure)
    assert project.watch() == ([], [guilty])


@EACH_EDIT
@pytest.mark.parametrize("is_sharded", [False, True])
def test_an_alert_closes_if_the_changed_workload_is_not_slower_there(
    project, push, edit, is_sharded
):
    guilty = push(a=1.5)
    project.watch()
    project.define("a", *edit)
    project.series["a"] = replace(project.series["a"], workload="other work")
    assert (sharded(project, "ab") if is_sharded else project.watch()) == ([], [guilty])
    assert why_closed(project, guilty).startswith("Measured again")


@pytest.mark.parametrize("is_sharded", [False, True])
def test_an_alert_closes_when_its_workload_is_removed(project, push, is_sharded):
    guilty = push(a=1.5)
    project.watch()
    del project.series["a"]
    assert (sharded(project, "b") if is_sharded else project.watch()) == ([], [guilty])
    assert "removed" in why_closed(project, guilty)


@EACH_KIND
@EACH_EDIT
def test_a_regression_on_the_day_that_its_workload_changes_is_raised(
    project, push, harm, cure, edit
):
    guilty = push(a=harm)
    project.define("a", *edit)
    assert sharded(project, "b") == NOTHING
    push()
    assert project.watch() == ([guilty], [])


@EACH_KIND
def test_a_rewrite_that_keeps_the_guilty_commit_and_cures_it_closes_the_alert(
    project, push, harm, cure
):
    guilty = push(a=harm)
    project.watch()
    project.repository.tip = guilty
    push(a=cure)
    assert project.watch() == ([], [guilty])


def test_unfinished_pairs_go_on_on_their_own_processor_and_start_afresh_on_another(project, push):
    del project.series["b"]
    guilty, machine = push(a=1.5), project.machine

    def night(name, pairs):
        machine.name, most = name, machine.pairs_made + pairs

        def until_the_time_is_up(costs, *rest):
            if any(each.base for each in costs) and machine.pairs_made >= most:
                machine.clock += project.budget
            else:
                Machine.observe(machine, dict([*costs.items()][:1]), *rest)

        project.budget, machine.observe = 1e6, until_the_time_is_up
        project.watch()
        timeline = project.timeline(project.store)
        ends = timeline.points["user.a.time_c"].values()
        return [timeline.pairs_between(*ends, each) for each in ("runner", "other")]

    assert len(night("runner", 2)[0].log_ratios) == 2
    assert [len(each.log_ratios) for each in night("other", 3)] == [2, 3]
    assert [len(each.log_ratios) for each in night("runner", 2)] == [4, 3]
    assert len(night("other", math.inf)[0].log_ratios) == 4
    assert list(project.store.state.alerts) == [guilty]


def short_night(project):
    """It measures the tip, and has no time for pairs or searches."""
    project.budget = 0.6
    changed = project.watch()
    project.budget = None
    assert project.repository.tip in project.timeline(project.store).points["user.a.time_c"]
    return changed


def test_a_machine_on_which_every_commit_fails_says_so_and_loses_no_history(project, push):
    for _ in range(3):
        push()
        project.watch()
    project.machine.flakes = 1
    for _ in range(3):
        push()
        assert project.watch() == NOTHING
        assert "where it ran before" in project.failure
    project.machine.flakes = 0
    guilty = push(a=1.5)
    assert (project.watch(), project.failure) == (([guilty], []), None)
    points = project.timeline(project.store).points["user.a.time_c"].values()
    assert sum(point.is_ok and not point.is_flaky for point in points) == 5


def test_a_renamed_workloads_alert_waits_for_a_watch_that_selects_it(project, push):
    guilty = push(a=1.5)
    project.watch()
    project.define("a", "renamed", "1")
    project.measure(project.store, "b")
    assert project.conclude(project.store, "b") == project.watch() == NOTHING
    assert project.store.state.alerts[guilty].benchmarks == ["user.renamed.time_c"]


def test_another_parameter_of_the_benchmark_takes_over_its_alert(project, push):
    guilty = push(a=1.5)
    project.watch()
    alert = project.store.state.alerts[guilty]
    alert.benchmarks = ["user.a.time_c(1000)"]
    project.define("a", "a", "2")
    assert project.watch() == NOTHING
    assert project.store.state.alerts[guilty].benchmarks == ["user.a.time_c"]


@pytest.mark.parametrize("seed", range(12))
def test_a_raised_revision_keeps_its_one_alert_on_a_noisy_machine(seed):
    project = Project("a", seed, "bimodal")
    project.watch()
    guilty = project.repository.push(a=1.1)
    project.store.state.alerts[guilty] = Alert("Slower", "", ["user.a.time_c"], "0")
    project.define("a", "a", "2")
    for _ in range(6):
        project.repository.push()
        assert project.watch() == NOTHING


def test_a_run_by_chance_on_a_night_too_short_to_repeat_it_closes_nothing(project, push):
    push(a="broken")
    project.watch()
    project.machine.flaky_commits = [project.repository.push()]
    assert short_night(project) == NOTHING
    push()
    assert project.watch() == NOTHING


@EACH_EDIT
def test_a_regression_that_was_not_searched_before_its_workload_changed_is_raised(
    project, push, edit
):
    guilty = push(a=1.5)
    assert short_night(project) == NOTHING
    project.define("a", *edit)
    push()
    assert project.watch() == ([guilty], [])


@EACH_KIND
def test_the_watched_branch_decides_and_not_the_first_in_the_config(project, push, harm, cure):
    guilty = push(a=harm)
    project.watch()
    project.other_tips = [project.repository.commit_on(project.repository.tip, {})]
    push(a=cure)
    assert project.watch() == ([], [guilty])


def test_an_alert_outlives_the_loss_of_the_list_and_of_the_results_that_raised_it(project, push):
    guilty = push(a=1.5)
    project.watch()
    project.store.benchmarks, project.store.files = {}, {}
    assert project.conclude(project.store) == project.watch() == NOTHING
    assert guilty in project.timeline(project.store).points["user.a.time_c"]
