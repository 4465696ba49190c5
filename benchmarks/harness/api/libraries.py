"""The measured libraries, each imported when it is first used.

asv imports every workload in every process, and a revision may not import at all.
"""

import importlib
import platform
import sys
import sysconfig
from types import ModuleType
from typing import Any

_RECORDED = (
    "pytensor",
    "numpy",
    "scipy",
    "numba",
    "jax",
    "jaxlib",
    "torch",
    "onnxscript",
    "onnx_ir",
    "pymc",
)
_FOLDERS = ("<frozen ", *(f"{sysconfig.get_path(n)}/" for n in ("stdlib", "purelib", "platlib")))
_in_child_processes: dict[str, str] = {}


class _Lazy(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(importlib.import_module(self.__name__), name)
        # From now on the lookup costs what it does on the real module.
        setattr(self, name, value)
        return value


greenlet: Any = _Lazy("greenlet")
jax: Any = _Lazy("jax")
jnp: Any = _Lazy("jax.numpy")
numba: Any = _Lazy("numba")
pt: Any = _Lazy("pytensor.tensor")
pymc: Any = _Lazy("pymc")
pytensor: Any = _Lazy("pytensor")
pytest: Any = _Lazy("pytest")
scipy: Any = _Lazy("scipy")
torch: Any = _Lazy("torch")
# Importing pytensor.tensor does not import these.
_optimize: Any = _Lazy("pytensor.tensor.optimize")
_sparse: Any = _Lazy("pytensor.sparse")
_typed_list: Any = _Lazy("pytensor.typed_list")
_xtensor: Any = _Lazy("pytensor.xtensor")


def is_library_file(file: str) -> bool:
    """Whether it is Python's, or of the era's packages. PyTensor and the layers lie elsewhere."""
    return file.startswith(_FOLDERS)


def is_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return is_library_file(file) if file else module in sys.stdlib_module_names


def imported_versions() -> dict[str, str]:
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in _RECORDED}
    found = {name: str(version) for name, version in versions.items() if version}
    return {"python": platform.python_version()} | _in_child_processes | found


def note_versions(versions: dict[str, str]) -> None:
    """Add what a child process has imported."""
    _in_child_processes.update(versions)
