"""Running a user's file: in its folder, beside its neighbours, and with the same draws."""

import contextlib
import os
import subprocess
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...api.errors import Unfit, WorkloadFileError, describe
from ...timing.seeding import seeded
from . import configuration

_MODULE = "workload"


def run(path: Path) -> dict[str, Any]:
    """Return what it defines. It is the first to import PyTensor, so that its flags hold."""
    # A real module, since PyTensor pickles an Op to find its compiled code again.
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = str(path)
    with running(path):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


def variables_set(path: Path) -> dict[str, str]:
    """By the time that it imports PyTensor. The process is of no other use afterwards."""
    before = dict(os.environ)
    sys.modules["pytensor"] = None  # type: ignore[assignment]
    with contextlib.suppress(Exception):
        run(path)["build"]()
    return dict(os.environ.items() - before.items())


@contextlib.contextmanager
def running(path: Path, line: int = 1, salt: str = "") -> Iterator[None]:
    """An error is the file's, at that line unless its traceback shows a better one."""
    # Appended, so that nothing beside the file can take a measured package's place.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    ours = dict(os.environ)
    try:
        with contextlib.chdir(path.parent), seeded(salt), configuration.watched():
            yield
    except (WorkloadFileError, Unfit):
        raise
    except (Exception, SystemExit) as error:
        if "pytensor" not in sys.modules and not _can_import_pytensor(ours):
            raise
        frames = traceback.extract_tb(error.__traceback__)[::-1]
        own = next((each.lineno for each in frames if each.filename == str(path)), line)
        raise WorkloadFileError(f"{path}, line {own}: {describe(error)}{_advice(error)}") from error


def _can_import_pytensor(variables: dict[str, str]) -> bool:
    """Without the file's flags. If not, the revision is at fault."""
    return not subprocess.call([sys.executable, "-c", "import pytensor.tensor"], env=variables)


def _advice(error: BaseException) -> str:
    if not isinstance(error, ModuleNotFoundError) or "." in (error.name or "."):
        return ""
    return ". If it is a package, name it in the script's metadata, as workloads/README.md shows"
