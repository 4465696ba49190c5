"""torch has tensors of its own, and on a GPU returns before they are computed."""

from typing import Any

import numpy as np

from ..api.errors import Rejected
from ..api.libraries import torch
from .runtime import NumPy


class Torch(NumPy):
    def place(self, array: np.ndarray) -> Any:
        return torch.from_numpy(array)

    def fetch(self, result: Any) -> np.ndarray:
        if isinstance(result, torch.Tensor):
            return np.array(result.detach().cpu().numpy())
        return super().fetch(result)


class TorchOnCuda(Torch):
    def start(self) -> None:
        torch.set_default_device("cuda")
        torch.cuda.reset_peak_memory_stats()

    def blocking(self, call: str, result: Any) -> str:
        return f"{call}; torch.cuda.synchronize()"

    def check_device(self) -> None:
        if not torch.cuda.max_memory_allocated():
            raise Rejected("torch ran on the CPU, not on the GPU")
