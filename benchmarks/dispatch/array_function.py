from typing import Any

import numpy as np

from ..harness.sources.dispatch import Calls, Layered, private, require


class _Duck:
    """No array, but it answers for one."""

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return function


class ArrayFunction(Layered):
    """A NumPy function beside its implementation: the search for an __array_function__."""

    subject = "numpy"
    params = ["mean", "ndim"]
    param_names = ["function"]
    function: str

    def calls(self) -> Calls:
        self.public = getattr(np, self.function)
        bare = private(f"numpy:{self.function}._implementation", "NumPy hides the implementation")
        return Calls("public(x)", "bare(x)", {"public": self.public, "bare": bare, "x": [1]})

    def verify(self, layered: Any, bare: Any) -> None:
        require(layered == bare == 1, f"wrong answer: {layered} and {bare}, where 1 is right")
        require(self.public(_Duck()) is self.public, "the function does not look for an override")


class ArrayOverride(Layered):
    """np.ndim of a duck type, beside calling its override by hand: the cost of finding one."""

    subject = "numpy"

    def calls(self) -> Calls:
        duck = _Duck()
        variables = {
            "ndim": np.ndim,
            "duck": duck,
            "types": (_Duck,),
            "args": (duck,),
            "kwargs": {},
        }
        return Calls("ndim(duck)", "duck.__array_function__(ndim, types, args, kwargs)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        require(layered is bare is np.ndim, "the override was not called")
