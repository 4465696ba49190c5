"""The pytest-benchmark tests that a config has tracked beside the suite."""

from typing import Any

import msgspec

from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import pytest_tests
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.revisions.history import History
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError


class _Setting(msgspec.Struct, forbid_unknown_fields=True):
    # Without one, the paths are on disk, and start from the workspace.
    revision: str | None = None
    paths: tuple[str, ...] = (pytest_tests.USUAL_PATH,)


def sources_of(conf: Any, history: History) -> Sources:
    """They are collected on first use, since most of asv's commands run nothing."""
    setting = _setting(conf)
    if setting and not conf.sources.tests:
        revision = history.revision(history.commit(setting.revision or history.default_branch()))
        places = []
        for name in setting.paths:
            place = (
                pytest_tests.in_revision(name, revision)
                if setting.revision
                else pytest_tests.on_disk(name, conf.workspace)
            )
            if not place:
                raise BenchError(
                    f"There is no {name} in {setting.revision or conf.workspace}. "
                    'Mend "revision" or "paths" under "pytest" in the config.'
                )
            places.append(place)
        console.note(f"Collecting the tests on {revision.label}")
        target = Target(ensure_install(revision), conf.sources)
        conf.sources = pytest_tests.with_tests(target, places)
    return conf.sources


def as_options(conf: Any) -> list[str]:
    """What gives `compare` the same tests."""
    if not (setting := _setting(conf)):
        return []
    paths = [name if setting.revision else str(conf.workspace / name) for name in setting.paths]
    origin = ["--tests-from", setting.revision] if setting.revision else []
    return [word for path in paths for word in ("--pytest", path)] + origin


def _setting(conf: Any) -> _Setting | None:
    try:
        return msgspec.convert(getattr(conf, "pytest", None), _Setting | None)
    except msgspec.ValidationError as error:
        raise BenchError(
            f"The config's \"pytest\" can't be read: {error}. "
            'Write it as {"revision": "rel-3.2.0", "paths": ["tests/benchmarks"]}.'
        ) from None
