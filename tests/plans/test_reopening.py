"""A closed alert opens again only on evidence from the tip."""

from dataclasses import replace

import pytest

from pytensor_bench.analysis import blame, changes
from pytensor_bench.store.accepted import Acceptance, Accepted
from tests.plans.stories import EACH_KIND, NOTHING, sharded


def closed(project, push, harm, cure):
    """An alert that has opened and closed, and the commit that cured it, which is the tip."""
    guilty = push(a=harm)
    project.watch()
    mended = project.repository.push(a=cure)
    assert project.watch() == ([], [guilty])
    return guilty, mended


@EACH_KIND
@pytest.mark.parametrize("shards", [["b"], ["a", "b"]], ids=["lost", "whole"])
def test_a_closed_alert_stays_closed_when_its_cure_is_rebased(project, push, harm, cure, shards):
    guilty, mended = closed(project, push, harm, cure)
    project.repository.tip = project.repository.parents[mended]
    rebased = project.repository.push(a=cure)
    assert sharded(project, shards) == project.watch() == NOTHING
    assert project.store.state.alerts[guilty].cures == [rebased]


@EACH_KIND
def test_a_closed_alert_opens_again_once_the_tip_shows_that_its_cure_has_gone(
    project, push, harm, cure
):
    guilty, mended = closed(project, push, harm, cure)
    project.repository.tip = project.repository.parents[mended]
    push()
    assert sharded(project, ["b"]) == NOTHING
    assert project.watch() == ([guilty], [])


@pytest.mark.parametrize(("rebased", "is_back"), [(1 / 1.14, False), (1.0, True)])
def test_a_later_slowdown_is_no_evidence_for_a_closed_alert(project, push, rebased, is_back):
    guilty, mended = closed(project, push, 1.2, 1 / 1.2)
    project.repository.tip = project.repository.parents[mended]
    project.repository.push(a=rebased)
    project.run([project.repository.tip])
    later = push(a=1.8)
    assert sorted(project.watch()[0]) == sorted([later, *[guilty] * is_back])


def test_a_flake_at_the_tip_opens_no_closed_alert(project, push):
    _, mended = closed(project, push, "broken", "fixed")
    project.repository.tip = project.repository.parents[mended]
    project.machine.flaky_commits = [project.repository.push(a="fixed")] * 4
    assert project.watch() == NOTHING


def test_an_alert_opens_again_when_its_acceptance_is_withdrawn(project, push):
    guilty = push(a=1.5)
    project.watch()
    project.accepted = Accepted((Acceptance(guilty[:8], "worth it"),))
    project.watch()
    project.accepted = Accepted()
    assert project.watch() == ([guilty], [])


@pytest.mark.parametrize("format", [2, 3])
def test_a_later_slowdown_that_hides_a_cure_does_not_open_the_old_alert(project, push, format):
    start = project.repository.tip
    for _ in range(20):
        project.repository.push()
    guilty, _ = closed(project, push, 1.15, 1 / 1.15)
    later = push(a=1.15)
    assert project.watch() == ([later], [])
    if format == 2:
        alerts = project.store.state.alerts
        alerts[guilty] = replace(alerts[guilty], cures=[])
    project.define("a", "renamed", "1")
    project.watch()
    project.run([start, guilty])
    assert project.watch() == project.watch() == NOTHING
    findings = blame.findings(timeline := project.timeline(project.store), changes.trends(timeline))
    assert [each.after for each in findings if each.is_present] == [later]
