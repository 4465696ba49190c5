from typing import Any

from ..harness import torch
from ..harness.backends.implementations import has_cuda_device
from ..harness.sources.dispatch import Calls, Layered, require


class TorchFunction(Layered):
    """torch.split beside Tensor.split: the check for an override, where there is none."""

    subject = "torch"
    layer = "torch"
    params = ["8x8", "256x512", "512x512"]
    param_names = ["shape"]
    shape: str
    device = "cpu"

    def calls(self) -> Calls:
        rows, columns = map(int, self.shape.split("x"))
        self.x = torch.arange(rows * columns, device=self.device).reshape(rows, columns)
        variables = {"split": torch.split, "x": self.x, "half": rows // 2}
        return Calls("split(x, half)", "x.split(half)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        for parts in (layered, bare):
            _require_halves(parts, self.x)
            require(parts[0].device.type == self.device, f"it ran on the {parts[0].device.type}")
        require(torch.split(_Duck(), 1) is torch.split, "torch.split does not look for an override")


class TorchFunctionOnCuda(TorchFunction):
    """The same on a GPU. The halves are views, so no kernel runs and there is none to wait for."""

    layer = "torch-cuda"
    device = "cuda"

    @classmethod
    def skip_reason(cls) -> str | None:
        return None if has_cuda_device() else "no CUDA device"


class TorchSubclass(Layered):
    """torch.split of a subclass beside that of a plain tensor: the default __torch_function__."""

    subject = "torch"
    layer = "torch"

    def calls(self) -> Calls:
        self.x, self.kind = torch.arange(64).reshape(8, 8), type("Sub", (torch.Tensor,), {})
        variables = {"split": torch.split, "x": self.x, "sub": self.x.as_subclass(self.kind)}
        return Calls("split(sub, 4)", "split(x, 4)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        for parts in (layered, bare):
            _require_halves(parts, self.x)
        # Only the override turns the results into the subclass.
        require(type(layered[0]) is self.kind, "the override was not called")


class TorchOverride(Layered):
    """torch.split of a duck type, beside calling its override by hand: the cost of finding one."""

    subject = "torch"
    layer = "torch"

    def calls(self) -> Calls:
        duck = _Duck()
        variables = {"split": torch.split, "duck": duck, "types": (_Duck,), "args": (duck, 4)}
        return Calls("split(duck, 4)", "duck.__torch_function__(split, types, args)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        require(layered is bare is torch.split, "the override was not called")


class _Duck:
    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any, kwargs: Any = None) -> Any:
        return function


def _require_halves(parts: Any, whole: Any) -> None:
    is_right = len(parts) == 2 and len(parts[0]) == len(parts[1])
    require(is_right and torch.equal(torch.cat(parts), whole), "wrong answer: not the two halves")
