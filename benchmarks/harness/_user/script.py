"""Running a user's file: in its folder, beside its neighbours, and with the same draws."""

import contextlib
import importlib
import os
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._seeding import seeded
from ..errors import WorkloadFileError, describe
from ..libraries import pytensor

_MODULE, _FLAGS = "workload", "PYTENSOR_FLAGS"


def run(path: Path) -> dict[str, Any]:
    """Return what it defines."""
    # First, so that a revision which can't be imported is not taken for a fault of the file's.
    importlib.import_module("pytensor.tensor")
    contents, flags = _run_once(path)
    if not flags:
        return contents
    # PyTensor read the variable when it was imported, which was before the file set it.
    with running(path):
        for name, value in flags.items():
            getattr(pytensor.config, name)
            setattr(pytensor.config, name, value)
    return _run_once(path)[0]


@contextlib.contextmanager
def running(path: Path, line: int = 1, salt: str = "") -> Iterator[None]:
    """Any error is the file's, at that line unless its traceback shows a better one."""
    # Appended, so that nothing beside the file can take a measured package's place.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        with contextlib.chdir(path.parent), seeded(salt):
            yield
    except WorkloadFileError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[::-1]
        own = next((each.lineno for each in frames if each.filename == str(path)), line)
        raise WorkloadFileError(f"{path}, line {own}: {describe(error)}{_advice(error)}") from error


def _run_once(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    # A real module, since PyTensor pickles an Op to find its compiled code again.
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = str(path)
    ours = os.environ.setdefault(_FLAGS, "")
    with running(path):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    theirs, os.environ[_FLAGS] = os.environ.get(_FLAGS, ""), ours
    parse = importlib.import_module("pytensor.configparser").parse_config_string
    added = parse(theirs).items() - parse(ours).items()
    return vars(module), {n: v for n, v in added if n not in ("base_compiledir", "device")}


def _advice(error: BaseException) -> str:
    if not isinstance(error, ModuleNotFoundError) or "." in (error.name or "."):
        return ""
    return ". If it is a package, name it in the script's metadata, as workloads/README.md shows"
