"""A test without its assertions, for a signature: the stand-ins for native code return zeros."""

import ast
import importlib
import importlib.machinery
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .files import OwnFiles
from .run import Run, TestCase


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
    testing = vars(importlib.import_module("numpy.testing"))
    for name in ("allclose", "almost_equal", "array_almost_equal", "array_equal", "equal"):
        testing[f"assert_{name}"] = lambda *arguments, **options: None
    run = Run(case, ["--assert=plain"])
    once = run.call.once
    # If nothing held the run, Python would unwind the test, and its settings with it.
    return lambda run=run: once()  # type: ignore[misc]


class _Unchecked(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        """What it asserts is still worked out, since that may be the very call that is timed."""
        return ast.copy_location(ast.Expr(node.test), node)
