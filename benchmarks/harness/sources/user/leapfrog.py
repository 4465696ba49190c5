"""One leapfrog step of PyMC's own NUTS, with its share of the tree that it is part of."""

from typing import Any

import numpy as np

from ...api import compat
from ...api.errors import Rejected, Skipped
from ...api.libraries import pymc
from ...backends.implementations import Compiled
from ...timing import instructions, placement, settings
from ...timing.batches import Batches
from .case import UserCase
from .results import as_array

_DEPTH = 5
_STEPS = 2**_DEPTH - 1
# No tree turns back at this size, so every draw takes the same steps on every revision.
_STEP_SIZE = 1e-4
# Each sets out in another direction, and only some may meet a boundary.
_CHECKED_DRAWS = 10


class Leapfrog:
    def __init__(self, case: UserCase, implementation: Compiled) -> None:
        settings.require_variables()
        self._case, backend = case, implementation.backend
        self._model = model = vars(case.workload)["_model"]
        if not model.has_gradient:
            raise Skipped("the model has no gradient, so NUTS can't sample it")
        if case.built.generators:
            raise Skipped("the model's density is random, so NUTS can't sample it")
        with backend._lacking(case.symbolic()):
            backend.runtime.start()
            self._sampler = self._nuts(backend.mode(case.workload))
        self._runtime = backend.runtime
        self._function = self._sampler._logp_dlogp_func._pytensor_function
        backend.verify(self._function, case.workload)
        self._check("in its first draws")
        settings.verify()
        self.batches = Batches("draw(point)", {"draw": self._sampler.step, "point": model.point})
        self.batches._steps = _STEPS

    def sample(self) -> float:
        if not instructions.are_counted():
            placement.move_heap()
        return self.batches.sample()

    def verify(self) -> None:
        self._check("after many draws")

    def check(self) -> None:
        self.verify()

    def _check(self, when: str) -> None:
        steps, case = self._fewest_steps(self._sampler), self._case
        pairs = zip(self._function(*case.copied_inputs()), case.built.outputs, strict=True)
        results = [as_array(*pair, self._runtime.fetch) for pair in pairs]
        case.judge.check(results, case.problem, when, self._runtime)
        if steps == _STEPS:
            return
        # If PyTensor's Python code does the same, it is the model's doing.
        if self._fewest_steps(self._nuts(compat.python_mode())) < _STEPS:
            raise Skipped(
                "NUTS diverges at the model's initial point, as at a boundary or where the "
                "gradient is not finite: return another point from build_model()"
            )
        raise Rejected(f"NUTS took {steps} steps {when}, and not {_STEPS}")

    def _nuts(self, mode: Any) -> Any:
        gradient = np.abs(self._case.problem.answer[1])
        size = _STEP_SIZE / float(gradient[np.isfinite(gradient)].max(initial=1))
        with self._model.model as model:
            sampler = pymc.NUTS(
                model.continuous_value_vars,
                max_treedepth=_DEPTH,
                step_rand=lambda _, rng: size,
                rng=np.random.default_rng(0),
                initial_point=self._model.point,
                compile_kwargs={"mode": mode},
            )
        sampler.stop_tuning()
        return sampler

    def _fewest_steps(self, sampler: Any) -> int:
        draws = (sampler.step(self._model.point) for _ in range(_CHECKED_DRAWS))
        return int(min(statistics["tree_size"] for _, [statistics] in draws))
