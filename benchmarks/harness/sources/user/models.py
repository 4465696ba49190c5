"""A PyMC model's log density and gradient, as PyMC itself hands them to PyTensor."""

import importlib
import inspect
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...api.libraries import pymc, pytensor
from ...api.unsupported import Skip
from . import built
from .built import Built, Unusable
from .graph import UserGraph
from .judge import Judge

# The name of the one function that is not to be compiled.
_WANTED = "pytensor-bench wants this graph"


@dataclass(frozen=True)
class Model:
    model: Any
    point: dict[str, np.ndarray]
    built: Built

    @property
    def has_gradient(self) -> bool:
        return len(self.built.outputs) > 1


class ModelGraph(UserGraph):
    _packages = ("pymc",)
    _model: Model

    @abstractmethod
    def build_model(self) -> Any:
        """A model, or a model and its initial point."""

    def _build(self) -> Built:
        self._model = _taken_apart(self.build_model())
        return self._model.built

    def _judge(self) -> Judge:
        judge = super()._judge()
        if not np.isfinite(density := judge.problem.answer[0]):
            with self._blaming():
                if not np.isfinite(judge.rewritten(judge.problem.inputs)[0] or 0):
                    raise Unusable(f"gives a log density of {density} at its initial point")
        return judge


class PymcModel(ModelGraph):
    """The base class of the suite's own."""

    graph = None  # type: ignore[assignment]
    _backends = ("c", "numba", "jax")
    skips = [Skip(None, "no PyMC since 5.19 runs on a PyTensor", before="2.26.1")]

    def __init_subclass__(cls) -> None:
        code = inspect.unwrap(cls.build_model).__code__
        cls.path, cls._lines = Path(code.co_filename), {"build_model": code.co_firstlineno}
        super().__init_subclass__()


class _Captured(BaseException):
    """Not an Exception, which PyMC might catch."""


def _taken_apart(returned: Any) -> Model:
    model, point, *rest = returned if isinstance(returned, tuple | list) else (returned, None)
    if rest or not isinstance(model, pymc.Model) or not isinstance(point, dict | None):
        raise Unusable("must return a PyMC model, or a model and its initial point")
    if not model.value_vars:
        raise Unusable("returns a model with no free variable")
    point = model.initial_point(0) if point is None else point
    if missing := [each.name for each in model.value_vars if each.name not in point]:
        raise Unusable(f"returns an initial point without {missing[0]}")
    point = {v.name: np.asarray(point[v.name], v.dtype) for v in model.value_vars}
    with model:
        return Model(model, point, _with_gradient(model, point) or _density_alone(model, point))


def _with_gradient(model: Any, point: dict[str, np.ndarray]) -> Built | None:
    """Of one vector. As in PyMC's own NUTS, any discrete variables stand still."""
    if not (variables := model.continuous_value_vars):
        return None
    vector = np.concatenate([point[each.name].ravel() for each in variables])
    no_gradient = importlib.import_module("pytensor.gradient").NullTypeGradError
    try:
        options = {"ravel_inputs": True, "initial_point": point}
        return _captured(lambda: model.logp_dlogp_function(**options, name=_WANTED), [vector])
    except (NotImplementedError, no_gradient):
        return None


def _density_alone(model: Any, point: dict[str, np.ndarray]) -> Built:
    outputs, inputs = [model.logp()], model.value_vars
    return _captured(
        lambda: model.compile_fn(outputs, inputs=inputs, name=_WANTED), [*point.values()]
    )


def _captured(compiling: Callable[[], object], values: list[np.ndarray]) -> Built:
    function = pytensor.function

    def capture(inputs: Any, outputs: Any = None, **options: Any) -> Any:
        if options.get("name") != _WANTED:
            return function(inputs, outputs, **options)
        raise _Captured(inputs, outputs, options)

    module: Any = importlib.import_module("pytensor")
    module.function = capture
    try:
        compiling()
    except _Captured as captured:
        inputs, outputs, options = captured.args
        usual = pytensor.compile.mode.get_default_mode().provided_optimizer.include
        added = sorted(set(options["mode"].provided_optimizer.include) - set(usual))
        returned = inputs, outputs, values, options.get("updates")
        return built.of(returned, givens=options.get("givens"), including=added, may_lack_ops=True)
    finally:
        module.function = function
    raise RuntimeError(f"PyMC {pymc.__version__} did not compile through pytensor.function")
