"""Which files belong to the tests, as opposed to PyTensor, the libraries and this harness."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ...api.paths import SUITE


def import_root(file: Path) -> Path:
    """The folder that pytest puts on the path for it."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


class OwnFiles:
    def __init__(self, root: Path, test_file: Path) -> None:
        self.roots = [import_root(test_file), root]
        installed = [sys.prefix, sys.base_prefix, *os.environ["PYTHONPATH"].split(os.pathsep)]
        self._inside = tuple(f"{each}/" for each in self.roots)
        self._outside = tuple(f"{each}/" for each in (*installed, SUITE))

    def __contains__(self, file: object) -> bool:
        return str(file).startswith(self._inside) and not str(file).startswith(self._outside)

    @contextlib.contextmanager
    def imported_anew(self) -> Iterator[None]:
        """So that a test sees nothing of what another has done to their module."""
        path, modules = list(sys.path), set(sys.modules)
        try:
            yield
        finally:
            sys.path[:] = path
            for name in sys.modules.keys() - modules:
                if getattr(sys.modules[name], "__dict__", {}).get("__file__") in self:
                    del sys.modules[name]
