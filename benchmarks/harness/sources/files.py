"""A user's workload file as a Workload. Discovery only reads the file, and never runs it."""

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..api.arrays import is_same
from ..api.errors import WorkloadFileError
from ..backends.table import DIRECT
from .user import built, companions, declarations, script
from .user.built import Built, Unusable
from .user.graph import UserGraph
from .user.models import ModelGraph

# Results from when a file's settings did not all hold are of other work.
_CONFIGURED = "+settings"


class FileWorkload(UserGraph):
    # What is wrong with the file, if that shows without running it.
    flaw: str | None = None
    _has_own_revision = False

    @functools.cached_property
    def contents(self) -> dict[str, Any]:
        if self.flaw:
            raise WorkloadFileError(self.flaw)
        return script.run(self.path)

    def _build(self) -> Built:
        return _built_from(self.contents)

    def _require_same_again(self) -> None:
        def is_same_from(contents: dict[str, Any]) -> bool:
            with self._blaming(salt="again"):
                again = _built_from(contents).values
            return len(again) == len(first) and all(map(is_same, again, first))

        first = self._built.values
        # A generator at the top level starts again only with the whole file.
        if not (is_same_from(self.contents) or is_same_from(script.run(self.path))):
            with self._blaming():
                raise Unusable("gives other values each time; seed its generator")


class _FileModel(FileWorkload, ModelGraph):
    _build = ModelGraph._build

    def build_model(self) -> Any:
        return self.contents["build_model"]()

    def _require_same_again(self) -> None:
        """Building a model can take long. Any generator that it makes without a seed gets one."""


def workloads(paths_as_json: str, module: str) -> dict[str, type]:
    # What the host has found out from the work that each does.
    revisions = json.loads(os.environ.get("PYTENSOR_BENCH_REVISIONS", "{}"))
    classes: dict[str, type] = {}
    for position, (name, path) in enumerate(json.loads(paths_as_json).items()):
        kind = _workload(name, Path(path), module, revisions.get(name))
        # asv skips a name that starts with an underscore, so the key is not the class's name.
        classes |= {f"File{position}": kind} | companions.of(kind)
    return classes


def _workload(name: str, path: Path, module: str, revision: str | None) -> Any:
    # The graph comes whole from the file, but a class without this method counts as abstract.
    attributes: dict[str, Any] = {"graph": None, "path": path, "_process": name}
    attributes |= {"__module__": module, "__doc__": "A user's graph."}
    try:
        declared = declarations.of(path)
    except WorkloadFileError as error:
        attributes |= {"flaw": str(error), "revision": "unreadable"}
        return type(name, (FileWorkload,), attributes)
    attributes |= declared.settings | ({"revision": revision} if revision else {})
    if declared.has_configuration and not attributes["revision"].endswith(_CONFIGURED):
        attributes["revision"] += _CONFIGURED
    attributes |= {"_lines": declared.lines, "_packages": declared.packages}
    attributes |= {"_has_own_revision": declared.has_own_revision}
    attributes |= {each: _direct(each) for each in DIRECT if each in declared.lines}
    return type(name, (FileWorkload if "build" in declared.lines else _FileModel,), attributes)


def _built_from(contents: dict[str, Any]) -> Built:
    return built.of(contents["build"](), *map(contents.get, declarations.ARGUMENTS))


def _direct(name: str) -> Callable[[FileWorkload], Any]:
    return lambda workload: workload.contents[name]
