import importlib
import sys
from typing import Any

from ..harness import torch
from ..harness.sources.dispatch import Calls, Layered, private, require

_MOVED = "torch.onnx._internal.torchscript_exporter._type_utils"


class ScriptTensorDtype(Layered):
    """TorchScriptTensor.dtype, which the exporter's diagnostics read over and over, beside a
    tensor's own.
    """

    subject = "onnxscript"
    layer = "onnx"

    def calls(self) -> Calls:
        _restore_type_utils()
        path = "onnxscript.function_libs.torch_lib.graph_building:TorchScriptTensor"
        # An empty class of that name remains.
        private(f"{path}.dtype", "onnxscript has had no TorchScriptTensor since 0.4.0")
        wrapper = private(path, "")
        tensor = torch.ones(1, dtype=torch.float64)
        # A Value does not keep its Graph alive.
        self.graph = private("torch:_C.Graph", "this torch has no TorchScript")()
        value = self.graph.addInput()
        value.inferTypeFrom(tensor)
        return Calls("wrapped.dtype", "tensor.dtype", {"wrapped": wrapper(value), "tensor": tensor})

    def verify(self, layered: Any, bare: Any) -> None:
        require(layered is bare is torch.float64, f"wrong answer: {layered}, for a float64")


class IrDtype(Layered):
    """The dtype of today's exporter's Value and tensor adapter, beside a tensor's own."""

    subject = "onnxscript"
    layer = "onnx"
    params = ["value", "adapter"]
    param_names = ["holder"]
    holder: str

    def calls(self) -> Calls:
        # It is onnxscript's own in some releases, and onnx_ir under that name in later ones.
        self.ir = private("onnxscript.ir:", "onnxscript has no IR before 0.1.0")
        tensor = torch.ones(1, dtype=torch.float64)
        if self.holder == "value":
            held = self.ir.Value(name="x", type=self.ir.TensorType(self.ir.DataType.DOUBLE))
        else:
            is_own = self.ir.Value.__module__.startswith("onnxscript")
            module = f"{'onnxscript.ir' if is_own else 'onnx_ir'}.tensor_adapters"
            held = private(f"{module}:TorchTensor", "this release has no TorchTensor")(tensor)
        return Calls("held.dtype", "tensor.dtype", {"held": held, "tensor": tensor})

    def verify(self, layered: Any, bare: Any) -> None:
        is_right = layered == self.ir.DataType.DOUBLE and bare is torch.float64
        require(is_right, f"wrong answer: {layered}, for a float64")


class Export(Layered):
    """A whole torch.onnx.export of a small network, beside the torch.export that it starts with."""

    subject = "onnxscript"
    layer = "onnx"

    def calls(self) -> Calls:
        for needed in ("onnxscript._framework_apis.torch_2_11:", "onnxscript.ir:passes"):
            private(needed, "the locked torch's exporter needs a later onnxscript")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            layers = [part for _ in range(4) for part in (torch.nn.Linear(8, 8), torch.nn.Tanh())]
            self.model, self.x = torch.nn.Sequential(*layers).eval(), torch.randn(2, 8)
        variables = {"to_onnx": torch.onnx.export, "trace": torch.export.export}
        variables |= {"model": self.model, "x": (self.x,)}
        return Calls("to_onnx(model, x, dynamo=True, verbose=False)", "trace(model, x)", variables)

    def verify(self, layered: Any, bare: Any) -> None:
        evaluator = importlib.import_module("onnx.reference").ReferenceEvaluator(
            layered.model_proto
        )
        [output] = evaluator.run(None, {evaluator.input_names[0]: self.x.numpy()})
        for result in (torch.from_numpy(output), bare.module()(self.x)):
            is_right = torch.allclose(result, self.model(self.x), atol=1e-5)
            require(is_right, "wrong answer: the exported network is not the original")


def _restore_type_utils() -> None:
    """torch has moved the module that these releases import. It is still torch's own code."""
    if not hasattr(torch.onnx, "_type_utils"):
        moved = private(f"{_MOVED}:", "this torch has no TorchScript exporter")
        sys.modules["torch.onnx._type_utils"] = torch.onnx._type_utils = moved
