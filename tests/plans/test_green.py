"""What exit code 0 promises, from every plan."""

import contextlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytensor_bench.analysis import changes
from pytensor_bench.measure.question import At, Question
from pytensor_bench.measure.scheduler import Limit, Scheduler
from pytensor_bench.model.series import Outcome
from pytensor_bench.plans import steps
from scripts.simulation.machine import PROCESSES, MemoryJournal
from scripts.simulation.project import Project
from scripts.simulation.reports import report

MANY = [f"w{number}" for number in range(300)]
NAME = "user.a.time_c"


def two_commits(effect, works="a", **options):
    project = Project(works, **options)
    return project, [project.repository.tip, project.repository.push(**{works[0]: effect})]


def stored_verdicts(project):
    trends = changes.trends(project.timeline(project.store))
    return [step.verdict for step in changes.worst_first(trends)]


def test_a_lower_threshold_holds_over_a_stored_one_and_reaches_the_site():
    project, commits = two_commits(1.06)
    for project.threshold, code, shown in (0.1, 0, []), (0.02, 1, ["slower"]), (0.1, 0, ["slower"]):
        assert (project.run(commits), stored_verdicts(project)) == (code, shown)


def test_the_watch_judges_at_its_own_threshold_what_a_run_has_stored(project):
    commits = project.repository.tip, project.repository.push(a=1.06)
    project.threshold = 0.1
    assert project.run(commits) == 0
    project.threshold = None
    assert project.watch() == ([commits[1]], [])


@pytest.mark.parametrize("threshold", [0.02, None])
def test_a_threshold_holds_on_a_cold_compile(threshold):
    project, commits = two_commits(1.05)
    project.series["a"] = replace(project.series["a"], role="lifecycle", caches="cold")
    project.threshold, project.machine.call = threshold, 5
    [row], code = project.compare(*commits)
    assert (code, row.judgement.threshold) == (1, threshold or 0.03)


def failing_at(project, commit, outcome, is_spared=lambda: False):
    plain = project.machine.time

    def time(series, at):
        fails = (series.workload, at) == ("a", commit) and not is_spared()
        return (outcome, 0) if fails else plain(series, at)

    project.machine.time = time


def test_a_series_that_starts_to_skip_is_broken_to_every_command(project):
    commits = project.repository.tip, project.repository.push()
    failing_at(project, commits[1], Outcome("skipped", "it lacks an Op"))
    assert project.watch() == ([commits[1]], [])
    assert project.run(commits) == project.compare(*commits)[1] == 1


def test_a_skip_for_lack_of_equipment_is_no_breakage(project):
    project.series["a"] = replace(project.series["a"], role="gpu")
    commits = project.repository.tip, project.repository.push()
    failing_at(project, commits[1], Outcome("skipped", "there is no GPU"))
    assert (project.watch(), project.failure, project.run(commits)) == (([], []), None, 0)


@pytest.mark.parametrize("command", ["run", "watch"])
def test_a_head_that_crashes_in_every_pair_and_not_under_asv_is_broken(project, command):
    commits, under_asv = (project.repository.tip, project.repository.push()), [True]
    failing_at(project, commits[1], Outcome("broken", "it crashed"), lambda: under_asv)
    assert project.run(commits, pairs=False) == 0
    under_asv.clear()
    assert project.run(commits) == 1 if command == "run" else project.watch() == ([commits[1]], [])


def test_a_base_that_fails_only_in_pairs_keeps_its_value_and_is_not_green(project):
    commits, under_asv = (project.repository.tip, project.repository.push()), [True]
    failing_at(project, commits[0], Outcome("broken", "it crashed"), lambda: under_asv)
    project.run(commits, pairs=False)
    under_asv.clear()
    assert project.run(commits) == 2 and "it crashed" in project.coverage.complaint()
    assert project.timeline(project.store).points[NAME][commits[0]].is_ok


@pytest.mark.parametrize("budget", [1e-9, 0.3, 1, 2])
def test_a_run_whose_budget_ends_too_soon_lists_what_is_open_and_goes_on(budget):
    project, commits = two_commits(1.08)
    project.budget = budget
    assert project.run(commits) == 2 and list(project.coverage.gaps) == [NAME]
    project.budget = None
    assert project.run(commits) == 1
    [record] = [each for each in project.store.records() if each.commit == commits[1]]
    assert len(record.notes.pairs[commits[0]][NAME].log_ratios) == project.machine.pairs_made


@pytest.mark.parametrize("budget", [1e-9, 1, 2, 4, 8, 16, 32, 64])
def test_a_watch_that_runs_out_of_time_never_hides_five_times_the_time(project, push, budget):
    guilty, project.budget = push(a=5), budget
    opened = project.watch()[0]
    assert opened == [guilty] or "user." in project.failure
    project.budget = None
    assert opened + project.watch()[0] == [guilty] and project.failure is None


@pytest.mark.parametrize("process", ["quiet", "bimodal"])
def test_a_spent_soft_limit_leaves_none_of_three_hundred_series_untimed(process):
    project, commits = two_commits(1.15, MANY, process=process)
    scheduler = Scheduler(project.machine, MemoryJournal(), Limit(soft_seconds=0, is_thorough=True))
    answers = scheduler.ask([Question(each, *map(At, commits)) for each in project.series.values()])
    assert answers[0].judgement.verdict == "slower"
    assert max(each.judgement.bound for each in answers[1:]) <= 1.15


@given(
    st.floats(0.1, 400),
    st.sampled_from([1e-6, 0.1, 5]),
    st.sampled_from(["compare", "run", "watch"]),
)
def test_a_budget_is_kept_to_within_one_observation(budget, call, command):
    project = Project(MANY[:20], process="noisy")
    project.watch()
    commits = [project.repository.tip, project.repository.push(), project.repository.push(w3=1.5)]
    project.budget, project.machine.call, project.machine.clock = budget, call, 0
    longest, observe = [0], project.machine.observe

    def observe_and_look(costs, keep, *rest):
        observe(costs, lambda q, seen: (longest.append(seen.seconds), keep(q, seen)), *rest)

    project.machine.observe = observe_and_look
    getattr(project, command)(*{"compare": commits[::2], "run": [commits], "watch": []}[command])
    assert project.machine.clock <= budget + max(longest)


def test_an_interrupted_comparison_goes_on_and_no_other_command_repeats_it():
    project, commits = two_commits(1.2, "abc")
    project.journal, time = MemoryJournal(), project.machine.time

    def until_interrupted(series, commit):
        if project.machine.pairs_made == 7:
            raise KeyboardInterrupt
        return time(series, commit)

    project.machine.time = until_interrupted
    with contextlib.suppress(KeyboardInterrupt):
        project.compare(*commits)
    project.machine.time = time
    rows, _ = project.compare(*commits)
    assert sum(len(row.answer.pairs.log_ratios) for row in rows) == project.machine.pairs_made
    assert (project.run(commits), stored_verdicts(project)) == (1, ["slower"])
    [stored] = [
        each.notes.pairs[commits[0]] for each in project.store.records() if each.notes.pairs
    ]
    assert sum(len(each.log_ratios) for each in stored.values()) == project.machine.pairs_made


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([1, 1.02, 1.04, 1.1, 2, 0.95, 0.5, "broken"]), min_size=1, max_size=3),
    st.sampled_from(list(PROCESSES)),
    st.sampled_from([None, 0.02, 0.1]),
    st.sampled_from([None, 3, 10]),
    st.integers(0, 999),
)
def test_every_command_gives_the_same_verdict_on_the_same_evidence(
    effects, process, threshold, budget, seed
):
    """A comparison makes the pairs. Afterwards the machine gives raw values, and no pair more."""
    works = dict(zip(MANY, effects, strict=False))
    project = Project(works, seed, process)
    project.watch()
    base, head = project.repository.tip, project.repository.push(**works)
    project.journal, project.threshold, project.budget = MemoryJournal(), threshold, budget
    first, _ = project.compare(base, head)
    project.budget, start, observe = 1000, project.store, project.machine.observe

    def without_pairs(costs, *rest):
        allowed = [q for q in costs if not q.base or works[q.series.workload] == "broken"]
        observe(dict.fromkeys(allowed), *rest)
        project.machine.clock += 10 * (not allowed)

    project.machine.observe = without_pairs

    def compared(stores):
        project.run([head], pairs=False)
        rows, code = project.compare(base, head, stores)
        return {row.series.name: row.judgement for row in rows}, code

    def in_history(code):
        with project.job(project.store, works) as job:
            found = changes.worst_first(job.trends())
            settled = {each.series: each for each in found if each.verdict != "unconfirmed"}
            return dict(steps.judgements(job, {head})) | settled, code

    seen = []
    for command in (
        lambda: compared(stores=False),
        # As asv continuous.
        lambda: compared(stores=True),
        lambda: in_history(project.run([base, head])),
        lambda: in_history(project.watch()),
    ):
        project.store = start.copy()
        judged, code = command()
        seen.append(({name: (each.verdict, each.ratio) for name, each in judged.items()}, code))
    paired = (row for row in first if row.answer.pairs.log_ratios)
    expected = {row.series.name: (row.judgement.verdict, row.judgement.ratio) for row in paired}
    assert all(each == seen[0][0] and expected.items() <= each.items() for each, _ in seen)
    assert len({code for _, code in seen[:3]}) == 1


def test_a_base_that_fails_late_does_not_erase_a_slowdown():
    project, commits = two_commits(1.4, "ab")
    failure = Outcome("broken", "it timed out")
    failing_at(project, commits[0], failure, lambda: project.machine.pairs_made < 6)
    rows, code = project.compare(*commits)
    assert (code, rows[0].judgement.verdict) == (2, "unmeasured")


def test_a_slowdown_that_the_watch_has_not_borne_out_widens_the_bound(project):
    commits = project.repository.tip, project.repository.push(a=1.035)
    assert project.watch() == ([], [])
    assert project.compare(*commits, stores=True)[0][0].judgement.verdict == "slower"
    assert project.run(commits) == 0 and stored_verdicts(project) == ["unconfirmed"]
    assert project.coverage.wider == [NAME] and project.coverage.bound > 1.035


def test_ten_percent_on_a_slow_bimodal_series_seldom_passes(monkeypatch):
    """With the allowance and the error rate that it would have among 300."""
    monkeypatch.setattr("pytensor_bench.measure.scheduler._SHARED_ALLOWANCE", 0.2)
    monkeypatch.setattr("pytensor_bench.measure.scheduler.REPORT_ERROR_RATE", 0.01 / 300)
    codes = [report(seed, "bimodal", [1.1], call=5)[1] for seed in range(1000)]
    assert codes.count(0) <= 10
