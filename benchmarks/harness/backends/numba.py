"""Numba returns NumPy's arrays."""

from collections.abc import Callable
from typing import Any

from ..api.errors import Rejected
from ..api.libraries import numba
from .runtime import NumPy


class Numba(NumPy):
    def check_direct(self, function: Callable[..., Any]) -> None:
        if not (
            numba.extending.is_jitted(function) and vars(function)["targetoptions"]["nopython"]
        ):
            raise Rejected("a direct Numba implementation must be compiled with numba.njit")
