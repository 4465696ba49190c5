"""Acting on a library as anything imports it, without importing it ourselves."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after(name: str, action: Callable[[Any], object]) -> Callable[[], None]:
    """The action gets the module, now if it is there. Return a way to call the action off."""
    hook = _Hook(name, action)
    if module := sys.modules.get(name):
        action(module)
    else:
        sys.meta_path.insert(0, hook)
    return hook.remove


def before(name: str, action: Callable[[], object]) -> Callable[[], None]:
    """As `after`, for a library that has not been imported yet."""

    class Warner(MetaPathFinder):
        def find_spec(self, wanted: str, *_: Any, **__: Any) -> None:
            if wanted == name:
                action()

    sys.meta_path.insert(0, finder := Warner())
    return functools.partial(sys.meta_path.remove, finder)


class _Hook(MetaPathFinder):
    def __init__(self, name: str, action: Callable[[Any], object]) -> None:
        self._name, self._action, self._is_finding = name, action, False

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                self.remove()
                self._action(module)

            vars(spec.loader)["exec_module"] = exec_module
        return spec

    def remove(self) -> None:
        sys.meta_path[:] = [each for each in sys.meta_path if each is not self]
