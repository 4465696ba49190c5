"""Where PyTensor's interface differs between releases."""

import importlib.util
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .libraries import pt, pytensor


def scan(step: Callable[..., Any], **arguments: Any) -> Any:
    """`pytensor.scan`, returning the outputs alone, which it can do itself from 2.36."""
    if "return_updates" in inspect.signature(pytensor.scan).parameters:
        return pytensor.scan(step, return_updates=False, **arguments)
    return pytensor.scan(step, **arguments)[0]


def _until(condition: Any) -> Any:
    """The function `pytensor.scan` hides the package of that name."""
    return importlib.import_module("pytensor.scan.utils").until(condition)


def draw(distribution: str, *parameters: Any, **named: Any) -> tuple[Any, dict[Any, Any]]:
    """Seeded draws, and the update that advances their generator. 3.0 deprecates RandomStream."""
    generator = pytensor.shared(np.random.default_rng(0))
    variable = getattr(pt.random, distribution)(*parameters, rng=generator, **named)
    advanced, draws = variable.owner.outputs
    return draws, {generator: advanced}


def convolve(signal: Any, kernel: Any) -> Any:
    """Importing pytensor.tensor does not import this module in every release that has it."""
    return importlib.import_module("pytensor.tensor.signal").convolve1d(signal, kernel, "valid")


def _cho_solve(lower: Any, right_side: Any) -> Any:
    """pytensor.tensor.linalg has it from 2.28."""
    module = pt.linalg if hasattr(pt.linalg, "cho_solve") else pt.slinalg
    return module.cho_solve((lower, True), right_side)


def _ifelse(condition: Any, then: Any, otherwise: Any) -> Any:
    """It has moved, and its old module warns."""
    has_moved = importlib.util.find_spec("pytensor.conditional")
    module = importlib.import_module("pytensor.conditional" if has_moved else "pytensor.ifelse")
    return module.ifelse(condition, then, otherwise)


def python_mode(is_rewritten: bool = True, **options: Any) -> Any:
    """Each Op's Python code. The options are the linker's."""
    machine = importlib.import_module("pytensor.link.vm").VMLinker
    linker = machine(use_cloop=False, c_thunks=False, **options)
    mode = pytensor.compile.mode.Mode(linker, "fast_run" if is_rewritten else None)
    # These change how a value is computed, and not which.
    return mode.excluding("inplace", "fusion", "cxx_only", "BlasOpt") if is_rewritten else mode


def forget_earlier_functions(linker: Any) -> None:
    """Copies of the torch linker share one list of every helper that was ever generated, and each
    call goes through all of it. In a worker, a function would pay for those compiled before it.
    """
    getattr(linker, "gen_functors", []).clear()
