"""What `watch` stores when its search names no commit. The search's answer is made up."""

from types import SimpleNamespace

import pytest

from pytensor_bench.analysis import changes
from pytensor_bench.model.verdict import Judgement
from pytensor_bench.plans import search
from pytensor_bench.plans.bisect import Bisection


@pytest.mark.parametrize(
    ("again", "kind"),
    [
        (Judgement("unchanged", 1.0), "unconfirmed"),
        (Judgement("inconclusive", 0.98), "unconfirmed"),
        (Judgement("inconclusive", 1.2), "unconfirmed"),
        (Judgement("inconclusive", 0.8), "faster"),
        (Judgement("inconclusive"), "faster"),
    ],
)
def test_only_new_pairs_that_speak_against_a_speed_up_dismiss_it(project, monkeypatch, again, kind):
    bisector = SimpleNamespace(trace=lambda series, *_: Bisection(series, again, []), forget=id)
    monkeypatch.setattr(search, "Bisector", lambda *_: bisector)
    project.repository.push(a=1 / 1.3)
    project.watch()
    [step] = changes.worst_first(changes.trends(project.timeline(project.store)))
    assert (step.verdict, step.is_searched) == (kind, kind != "faster")
