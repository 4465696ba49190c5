"""What a test spends on compiling: on every function that it makes up to its timed call."""

from typing import Any

from ...api.errors import Skipped
from ...signature import phases
from ...timing import clock, platforms
from .. import lifecycle, stages
from ..series import Params
from ..user.companions import METRICS
from .run import Run, TestCase


def stage_for(test: Any, metric: str, name: str) -> type[lifecycle.Stage]:
    def case(cls: type, params: Params) -> TestCase:
        return test.case(params)

    own: dict[str, Any] = {
        "probe": staticmethod(lambda case, _: _measured(case, metric)),
        "_metric": metric,
    }
    own |= {"_case": classmethod(case), "__module__": test.__module__}
    own["revision"] = f"{test.listed['name']} {test.listed['version']}"
    return type(name, (lifecycle.Stage,), METRICS[metric] | own)


def _measured(case: TestCase, metric: str) -> float:
    seen, run = phases.Phases(clock.now), Run(case)
    run._as_the_test(run.call.once)
    costs, peak = dict(seen.costs), platforms.peak_bytes()
    if not costs:
        raise Skipped("the test compiles no function")
    if not stages._is_being_explained():
        run.check()
    figures = {"compile": sum(costs.values()), "rewrite": costs.get(phases.REWRITING, 0.0)}
    return figures.get(metric, peak)
