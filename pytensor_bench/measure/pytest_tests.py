"""From `--pytest PATH[::TEST]` to the list of tests that every measured process reads."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.measure.worker import BrokenError, Worker
from pytensor_bench.revisions import archives, trees
from pytensor_bench.revisions.archives import Files
from pytensor_bench.revisions.revision import Revision, is_work_tree
from pytensor_bench.system import cache
from pytensor_bench.system.errors import BenchError

# Where upstream keeps them.
USUAL_PATH = "tests/benchmarks"
# Selects their series.
PATTERN = r"^pytest\."
_LAYER, _LISTING = "pytest", "tests.json"
# A conftest, pytest's settings, and helpers beside them.
_TOP_LEVEL_FILES = (".py", ".toml", ".ini", ".cfg")
_Test = dict[str, Any]


class NoImportError(BenchError):
    """PyTensor itself is at fault, and not the tests."""


@dataclass(frozen=True)
class Place:
    # As the user wrote it.
    name: str
    # pytest's rootdir, and the file or folder in it.
    root: Path
    path: Path

    @property
    def test(self) -> str:
        return self.name.partition("::")[2]


def in_revision(name: str, revision: Revision) -> Place | None:
    """In a copy of its tests, which has no PyTensor beside them that they could import."""
    path = PurePosixPath(os.path.normpath(name.partition("::")[0]))
    if path.is_absolute() or not path.parts or path.parts[0] == "..":
        return None
    return _in_copy(name, path, trees.files_of(revision, _needed_by(path)))


def on_disk(name: str, folder: Path) -> Place | None:
    """A relative path starts from that folder."""
    path = (folder / os.path.expanduser(name.partition("::")[0])).resolve()  # noqa: PTH111
    if not path.exists() or not name.partition("::")[0]:
        return None
    if tree := next(filter(is_work_tree, (path, *path.parents)), None):
        inside = PurePosixPath(path.relative_to(tree))
        if inside.parts[:1] in ((), ("pytensor",)):
            raise BenchError(f"{name} holds PyTensor itself. Name a folder such as {USUAL_PATH}.")
        return _in_copy(name, inside, trees.in_folder(tree, _needed_by(inside)))
    own = path if path.is_dir() else path.parent
    return Place(name, folder.resolve() if own.is_relative_to(folder.resolve()) else own, path)


def find(name: str, revision: Revision, folder: Path) -> Place:
    if place := in_revision(name, revision) or on_disk(name, folder):
        return place
    raise BenchError(
        f"There is no {name.partition('::')[0]} in {revision.label}, or on disk. Check the path, "
        "or name a revision that has it with --tests-from."
    )


def with_tests(
    target: Target, places: Sequence[Place], may_be_none: bool = False, metric: str = "time"
) -> Sources:
    """The target's sources, with the tests as pytest collects them on it."""
    tests: dict[str, _Test] = {}
    for place, found in _collected(target, places).items():
        _refuse_trouble(place, found, target, may_be_none)
        for test in found["tests"]:
            known = tests.setdefault(test["name"], test)
            if known["file"] != test["file"]:
                raise BenchError(
                    f"{known['file']} and {test['file']} would both have a series named "
                    f"{test['name']}. Rename one."
                )
            known["ids"] = list(dict.fromkeys([*known["ids"], *test["ids"]]))
    text = json.dumps([test | {"metric": metric} for test in tests.values()])
    return replace(
        target.sources, tests=_stored({PurePosixPath(_LISTING): text.encode()}) / _LISTING
    )


def unchanged(target: Target, places: Sequence[Place]) -> set[tuple[str, str]]:
    """The name and version of each test that can be collected there, whatever else can't."""
    try:
        found = _collected(target, places).values()
    except NoImportError:
        return set()
    return {(test["name"], test["version"]) for each in found for test in each["tests"]}


def listed(sources: Sources) -> set[tuple[str, str]]:
    tests = json.loads(sources.tests.read_bytes()) if sources.tests else []
    return {(test["name"], test["version"]) for test in tests}


def _collected(target: Target, places: Sequence[Place]) -> dict[Place, Any]:
    found = {}
    with Worker(target, _LAYER) as worker:
        for place in places:
            try:
                found[place] = worker.ask(
                    "collect", root=str(place.root), path=str(place.path), test=place.test
                )
            except BrokenError as error:
                cache.require_space()
                raise NoImportError(
                    f"{place.name} can't be collected on {target.label}: {error}. Log: {worker.log}"
                ) from None
            found[place]["log"] = worker.log
    return found


def _refuse_trouble(place: Place, found: Any, target: Target, may_be_none: bool) -> None:
    path = place.name.partition("::")[0]
    if found["is_found"] and found["has_failed"]:
        raise BenchError(
            f"pytest can't collect {path} on {target.label}: {found['trouble']}. Mend that, or "
            f"name only the files that it can collect with --pytest. Log: {found['log']}"
        )
    if found["tests"] or may_be_none:
        return
    if found["is_found"] and found["trouble"]:
        raise BenchError(f"{place.name} skips itself on {target.label}: {found['trouble']}.")
    if place.test and not found["is_found"]:
        raise BenchError(
            f"There is no test {place.test} in {path}. "
            f"`pytensor-bench list --pytest {path}` shows those that it has."
        )
    raise BenchError(f"{place.name} has no test that takes the `benchmark` fixture. Name another.")


def _needed_by(path: PurePosixPath) -> Callable[[str], bool]:
    return lambda top: (
        top in {path.parts[0], "tests"} - {"pytensor"} or top.endswith(_TOP_LEVEL_FILES)
    )


def _in_copy(name: str, path: PurePosixPath, files: Files) -> Place | None:
    if not any(each.is_relative_to(path) for each in files):
        return None
    root = _stored(files)
    return Place(name, root, root / path)


def _stored(files: Files) -> Path:
    key = cache.digest(*(part for name in sorted(files) for part in (str(name), files[name])))
    return cache.entry("tests", key, lambda folder: archives.write(files, folder / "tree")) / "tree"
