import contextlib
from collections.abc import Iterator
from typing import Any

from ..harness import torch
from ..harness.sources.dispatch import Calls, Layered, private, require

_GONE = "this torch has no switch for TorchScript's fuser"
_GROUP = "prim::TensorExprGroup"
# Each switch's getter and setter in torch._C, and the setting that fuses a single op on a CPU.
_SWITCHES = (
    ("_jit_texpr_fuser_enabled", "_jit_set_texpr_fuser_enabled", True),
    ("_jit_can_fuse_on_cpu", "_jit_override_can_fuse_on_cpu", True),
    ("_jit_get_te_must_use_llvm_cpu", "_jit_set_te_must_use_llvm_cpu", False),
    ("_debug_get_fusion_group_inlining", "_debug_set_fusion_group_inlining", False),
)


def _add(x: Any, y: Any) -> Any:
    return x + y


class Fuser(Layered):
    """x + y on one element, where the cost of reaching the kernel is all there is.

    `scripted` and `compiled` stand beside the eager call, and `fused` beside the scripted one.
    In a build without LLVM, as the CPU builds are, the fused kernel is interpreted.
    """

    subject = "torch"
    layer = "torch"
    params = ["scripted", "fused", "compiled"]
    param_names = ["executor"]
    executor: str

    def calls(self) -> Calls:
        self.inputs = torch.tensor([1]), torch.tensor([1])
        self.traced: list[Any] = []
        if self.executor == "compiled":
            self.layered, self.bare = torch.compile(_add, backend=self._inductor), _add
        elif self.executor == "fused":
            self.layered, self.bare = self._scripted(fuse=True), self._scripted(fuse=False)
        else:
            self.layered, self.bare = self._scripted(fuse=False), _add
        variables = {"layered": self.layered, "bare": self.bare}
        variables |= zip("xy", self.inputs, strict=True)
        return Calls("layered(x, y)", "bare(x, y)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        require(layered.tolist() == bare.tolist() == [2], "wrong answer: 1 + 1 is not 2")
        require(self.layered(torch.tensor([5]), self.inputs[1]) == 6, "wrong answer on other data")
        if self.executor == "compiled":
            require(len(self.traced) == 1, f"torch.compile compiled {len(self.traced)} times")
        elif self.executor == "fused":
            require(self._is_fused(self.layered), "the fused graph holds no TensorExpr group")
            require(not self._is_fused(self.bare), "the unfused graph holds a TensorExpr group")
        else:
            require(not self._is_fused(self.layered), "the unfused graph holds a TensorExpr group")

    def _inductor(self, graph: Any, inputs: Any) -> Any:
        """The default compiler, with a record that it was used."""
        self.traced.append(graph)
        return private("torch._inductor.compile_fx:compile_fx", "no Inductor")(graph, inputs)

    def _scripted(self, fuse: bool) -> Any:
        unit = private("torch.jit:CompilationUnit", "this torch has no TorchScript")
        function = unit("def add(x, y):\n    return x + y\n").add
        with _fusion(fuse):
            # The executor profiles the first calls, and then fixes its graph for good.
            for _ in range(5):
                function(*self.inputs)
        return function

    def _is_fused(self, function: Any) -> bool:
        function(*self.inputs)
        return _GROUP in str(private("torch.jit:last_executed_optimized_graph", _GONE)())


@contextlib.contextmanager
def _fusion(is_on: bool) -> Iterator[None]:
    """The switches are the whole process's, and other benchmarks share it."""
    with contextlib.ExitStack() as restore:
        for getter, setter, value in _SWITCHES if is_on else [(*_SWITCHES[0][:2], False)]:
            put = private(f"torch:_C.{setter}", _GONE)
            # Inlining has no getter, and nothing else turns it off.
            restore.callback(put, getattr(torch._C, getter, lambda: True)())
            put(value)
        yield
