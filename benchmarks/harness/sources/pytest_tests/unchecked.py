"""A test without its assertions, for a signature: the stand-ins for native code return zeros."""

import ast
import importlib
import importlib.machinery
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .files import OwnFiles
from .run import Run, TestCase

_COMPARISONS = ("allclose", "almost_equal", "array_almost_equal", "array_equal", "equal")
_CHECKS = [
    *(("numpy.testing", f"assert_{name}") for name in _COMPARISONS),
    ("pytensor.gradient", "verify_grad"),
]


def timed_call(case: TestCase) -> Callable[[], object]:
    """Run the test as far as its `benchmark` call. The process is of no other use afterwards."""
    files = OwnFiles(Path(case.root), Path(case.file))
    loader: Any = importlib.machinery.SourceFileLoader
    plain = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        if self.path not in files:
            return plain(self, name)
        tree = _Unchecked().visit(ast.parse(self.get_data(self.path)))
        return compile(tree, self.path, "exec", dont_inherit=True)

    loader.get_code = get_code
    run, is_timed = Run(case, ["--assert=plain"]), False

    def unless_timed(check: Callable[..., object]) -> Callable[..., object]:
        return lambda *arguments, **options: check(*arguments, **options) if is_timed else None

    for module, name in _CHECKS:
        namespace = vars(importlib.import_module(module))
        namespace[name] = unless_timed(namespace[name])
    call, is_timed = run.call, True
    # If nothing held the run, Python would unwind the test, and its settings with it.
    vars(call)["run"] = run
    return call.once


class _Unchecked(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        """What it asserts is still worked out, since that may be the very call that is timed."""
        return ast.copy_location(ast.Expr(node.test), node)
