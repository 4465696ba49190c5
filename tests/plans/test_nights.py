"""The real jobs, analysis and merging, against the truth of a made-up repository.

After every night: no innocent commit has an alert, none is raised twice, none has closed while its
regression lasts, and merging in another order gives the same. After a night that saw every series,
the open alerts are exactly the regressions.
"""

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from pytensor_bench.analysis import alerts, baselines
from pytensor_bench.plans import watch
from pytensor_bench.store.watch_state import WatchState
from scripts.simulation.year import WORKS, Year, play

WORK = st.sampled_from(WORKS)


class Nights(RuleBasedStateMachine):
    """Hypothesis packs the rare events close together, and shrinks a failure to its story."""

    @initialize(seed=st.integers(0, 999))
    def start(self, seed):
        self.year = Year(seed)

    @rule(work=WORK, breaks=st.booleans(), commits=st.integers(0, 3))
    def regress(self, work, breaks, commits):
        self.year.regress(work, breaks)
        self.year.commits(commits)

    @rule(work=WORK, commits=st.integers(0, 3))
    def cure(self, work, commits):
        self.year.cure(work)
        self.year.commits(commits)

    @rule(work=WORK)
    def patch_release(self, work):
        self.year.patch_release(work)

    @rule(depth=st.integers(1, 6))
    def rewrite(self, depth):
        self.year.rewrite(depth)

    @rule(pairs=st.booleans())
    def fill_in(self, pairs):
        self.year.fill_in(pairs)

    @rule(work=WORK, renames=st.booleans())
    def edit_workload(self, work, renames):
        self.year.edit_workload(work, renames)

    @rule(commits=st.integers(0, 2))
    def race(self, commits):
        self.year.race(commits)

    @rule(lost=st.integers(0, 1))
    def lose_a_shard(self, lost):
        self.year.night(lost)

    @rule(commits=st.integers(0, 2), machine=st.sampled_from(["runner", "other"]))
    def night(self, commits, machine):
        self.year.commits(commits)
        self.year.night(None, machine)

    def teardown(self):
        if hasattr(self, "year"):
            self.year.project.machine.flakes = 0
            for _ in range(2):
                self.night(1, "runner")
            assert self.year.exact_nights


TestNights = Nights.TestCase
TestNights.settings = settings(
    max_examples=60, stateful_step_count=40, suppress_health_check=list(HealthCheck)
)


@pytest.mark.slow
def test_a_year_of_nights():
    year = play(0)
    assert year.exact_nights > 150
    assert set(year.project.store.state.alerts) == year.guilty and len(year.guilty) > 20


@pytest.mark.slow
@pytest.mark.parametrize("seed", [26, 101, 1020])
def test_the_years_that_hide_a_cure_raise_no_alert_twice(seed):
    year = play(seed)
    assert set(year.project.store.state.alerts) == year.guilty


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (alerts.Review, "unchecked", lambda self, commit: []),
        (alerts.Review, "to_measure", lambda self: {}),
        (watch, baselines.baselines.__name__, lambda *_: {}),
        (WatchState, "joined", lambda self, other: other),
    ],
)
def test_the_nights_notice_a_rule_that_is_taken_out(monkeypatch, owner, name, fault):
    def story():
        year = Year(0, flakes=0)
        for work in WORKS:
            year.regress(work, breaks=False)
            year.edit_workload(work, renames=False)
            year.race(1)
            year.night()
            year.edit_workload(work, renames=True)
            year.night(lost=0)
            year.cure(work)
            year.night()

    story()
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError):
        story()
