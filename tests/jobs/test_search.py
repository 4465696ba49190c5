"""What `watch` stores when its search names no commit. The search's answer is made up."""

import math
from types import SimpleNamespace

import pytest

from pytensor_bench.analysis import changes
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.plans import search
from pytensor_bench.plans.bisector import Bisection
from pytensor_bench.plans.job import Job
from pytensor_bench.revisions.history import CommitHistory
from pytensor_bench.stats.rows import Row
from pytensor_bench.store.result_store import ResultStore

NAME = "loops.A.time_c"


@pytest.mark.parametrize(
    ("again", "kind"),
    [
        (Row("unchanged", 1.0), "unconfirmed"),
        (Row("inconclusive", 0.98), "unconfirmed"),
        (Row("inconclusive", 1.2), "unconfirmed"),
        (Row("inconclusive", 0.8), "faster"),
        (Row("inconclusive"), "faster"),
    ],
)
def test_only_new_pairs_that_speak_against_a_speed_up_dismiss_it(made, monkeypatch, again, kind):
    for place in (0, 1):
        made.store(place, {NAME: lambda at: 1 / 1.3 if at else 1.0}, [0] * place)
    bisector = SimpleNamespace(
        trace=lambda series, *_: Bisection(series, again, []),
        checkpoint=SimpleNamespace(discard=list),
    )
    monkeypatch.setattr(search, "Bisector", lambda *_, **__: bisector)
    timeline, measurer = made.timeline(), Measurer(CommitHistory(str(made.repo)), None)
    job = Job(ResultStore(made.results), timeline.ancestry, measurer, [timeline.series[NAME]])
    waiting = changes.worst_first(changes.trends(timeline))
    search.search(job, timeline, waiting, math.inf, lambda _, found: found.causes)
    [step] = changes.worst_first(changes.trends(made.timeline()))
    assert (step.verdict, step.is_searched) == (kind, kind != "faster")
