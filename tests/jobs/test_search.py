"""What `watch` stores when its search names no commit. The search's answer is made up."""

import math
from types import SimpleNamespace

import pytest

from pytensor_bench._analysis import changes
from pytensor_bench._bisect.bisector import Bisection
from pytensor_bench._jobs import search
from pytensor_bench._stats.rows import Row

NAME = "loops.A.time_c"


@pytest.mark.parametrize(
    ("again", "kind"),
    [
        (Row("unchanged", 1.0), "unconfirmed"),
        (Row("inconclusive", 1.02), "unconfirmed"),
        (Row("inconclusive", 0.8), "unconfirmed"),
        (Row("inconclusive", 1.2), "slower"),
        (Row("inconclusive"), "slower"),
    ],
)
def test_only_new_pairs_that_speak_against_a_slowdown_dismiss_it(made, monkeypatch, again, kind):
    for place in (0, 1):
        made.store(place, {NAME: lambda at: 1.3 if at else 1.0}, [0] * place)
    bisector = SimpleNamespace(
        trace=lambda series, *_: Bisection(series, again, []),
        checkpoint=SimpleNamespace(discard=list),
    )
    monkeypatch.setattr(search, "Bisector", lambda *_: bisector)
    timeline = made.timeline()
    waiting = changes.worst_first(changes.courses(timeline))
    search.attribute(timeline, waiting, [SimpleNamespace(name=NAME)], None, math.inf, None)
    [change] = changes.worst_first(changes.courses(made.timeline()))
    assert (change.kind, change.causes) == (kind, None if kind == "slower" else [])
