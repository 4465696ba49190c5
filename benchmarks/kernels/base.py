from abc import ABC

import numpy as np

from ..harness import Workload

LAYOUTS = ["contiguous", "strided"]


class Kernel(Workload, ABC):
    """`n` takes a size at which overhead dominates and then one at which the kernel does."""

    param_names = ["n"]
    n: int
    layout = "contiguous"

    def __init_subclass__(cls) -> None:
        # The GPU rows take the large size alone.
        if cls.param_names == ["n"]:
            cls.gpu_params = cls.params[-1:]
        else:
            cls.gpu_params = [cls.params[0][-1:], LAYOUTS[:1]]
        super().__init_subclass__()

    def laid_out(self, array: np.ndarray) -> np.ndarray:
        """The same values, in every other column of a wider array if the layout is strided."""
        return np.repeat(array, 2, axis=-1)[..., ::2] if self.layout == "strided" else array
