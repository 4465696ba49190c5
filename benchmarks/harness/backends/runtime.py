"""How an array library takes its inputs, finishes its work and hands back its results."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ..api.errors import Rejected


class NumPy:
    """Also the rule for any library that returns NumPy arrays, which are finished when seen."""

    def start(self) -> None:
        """Set what the process needs before anything is compiled."""

    def compiling(self) -> contextlib.AbstractContextManager[object]:
        """Settings that other series in the process must not get."""
        return contextlib.nullcontext()

    def place(self, array: np.ndarray) -> Any:
        return array

    def fetch(self, result: Any) -> np.ndarray:
        if isinstance(result, np.ndarray | np.generic):
            return np.array(result)
        kind = f"{type(result).__module__}.{type(result).__name__}"
        raise Rejected(
            f"it returned a {kind}, which this method can't block on and whose dtype it can't "
            "vouch for: return the arrays of the library that the method names"
        )

    def _narrowed(self, value: Any) -> Any:
        """In the dtype that PyTensor's backend is meant to use for it."""
        return value

    def blocking(self, call: str, result: Any) -> str:
        """The statement that makes the call and waits until its result is there."""
        return call

    def check_direct(self, function: Callable[..., Any]) -> None:
        """Refuse an implementation that no expert in the library would time."""

    def check_device(self) -> None:
        """Refuse a result that was computed on another device than the method names."""
