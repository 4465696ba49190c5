"""One leapfrog step of PyMC's own NUTS, with its share of the tree that it is part of."""

from typing import Any

import numpy as np

from .. import _placement, guards, instructions
from ..batches import Batches
from ..errors import Rejected, Skipped
from ..implementations import Compiled
from ..libraries import pymc
from .case import UserCase
from .results import as_array

_DEPTH = 5
_STEPS = 2**_DEPTH - 1
# No tree turns back at this size, so every draw takes the same steps on every revision.
_STEP_SIZE = 1e-4


class Leapfrog:
    def __init__(self, case: UserCase, implementation: Compiled) -> None:
        guards.environment_is_ours()
        self._case, backend = case, implementation.backend
        model: Any = vars(case.workload)["_model"]
        if not model.has_gradient:
            raise Skipped("the model has no gradient, so NUTS can't sample it")
        size = _STEP_SIZE / max(1.0, float(np.nanmax(np.abs(case.problem.answer[1]), initial=0)))
        with model.model, backend._lacking(case.symbolic()):
            backend.runtime.start()
            self._sampler = pymc.NUTS(
                model.model.continuous_value_vars,
                max_treedepth=_DEPTH,
                step_rand=lambda _, rng: size,
                rng=np.random.default_rng(0),
                initial_point=model.point,
                compile_kwargs={"mode": backend.mode(case.workload)},
            )
        self._sampler.stop_tuning()
        self._point, self._runtime = model.point, backend.runtime
        self._function = self._sampler._logp_dlogp_func._pytensor_function
        backend.verify(self._function, case.workload)
        self._check("on the first draw")
        self.batches = Batches("draw(point)", {"draw": self._sampler.step, "point": model.point})
        self.batches._steps = _STEPS

    def sample(self) -> float:
        if not instructions.are_counted():
            _placement.move_heap()
        return self.batches.sample()

    def verify(self) -> None:
        self._check("after many draws")

    def check(self) -> None:
        self.verify()

    def _check(self, when: str) -> None:
        _, [statistics] = self._sampler.step(self._point)
        case = self._case
        pairs = zip(self._function(*case.copied_inputs()), case.built.outputs, strict=True)
        results = [as_array(*pair, self._runtime.fetch) for pair in pairs]
        case.judge.check(results, case.problem, when, self._runtime)
        if statistics["tree_size"] != _STEPS:
            raise Rejected(
                f"NUTS took {statistics['tree_size']:.0f} steps {when}, and not {_STEPS}"
            )
