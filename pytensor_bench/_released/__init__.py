"""Keeping each released name importable from where it was. `table` says where it is now."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from pytensor_bench._released.table import MOVED

_PREFIX = "pytensor_bench."


def keep_importable() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self._modules = {_PREFIX + old.partition(":")[0] for old in MOVED}
        self._packages = {name.rpartition(".")[0] for name in self._modules}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules and name not in self._packages:
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgraded checkout can have an old package's folder, with nothing but bytecode in it.
        if spec is None or spec.origin is None:
            return ModuleSpec(name, _Loader(None), is_package=name in self._packages)
        if name in self._modules:
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader(Loader):
    """Runs the module's own source, if it still has any, and adds the names that have moved."""

    def __init__(self, source: Loader | None) -> None:
        self._source = source

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(_PREFIX)
        if self._source:
            self._source.exec_module(module)
        vars(module)["__getattr__"] = functools.partial(_look_up, module, old)


def _look_up(module: ModuleType, old: str, name: str) -> Any:
    if new := MOVED.get(f"{old}:{name}"):
        return pkgutil.resolve_name(_PREFIX + new)
    home = importlib.import_module(_PREFIX + MOVED[old]) if old in MOVED else module
    if name == "__all__":
        moved = [each.partition(":")[2] for each in MOVED if each.startswith(f"{old}:")]
        return [*(each for each in vars(home) if not each.startswith("_")), *moved]
    if name.startswith("__") or name not in vars(home):
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
    return vars(home)[name]
