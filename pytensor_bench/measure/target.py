"""Everything that a measured process is started from."""

import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.environments.eras import Era
from pytensor_bench.environments.installs import Install, ensure_install
from pytensor_bench.environments.layers import Layer
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.revision import Libraries
from pytensor_bench.system.errors import UnavailableError


@dataclass(frozen=True)
class Sources:
    """Where the benchmarks are defined."""

    benchmarks: Path
    workload_files: tuple[Path, ...] = ()
    # The file that lists the pytest-benchmark tests.
    tests: Path | None = None
    # For the class of a workload file, the revision that its history goes by.
    revisions: tuple[tuple[str, str], ...] = ()
    # Why the tests that were taken without being named could not be collected.
    lost_tests: str | None = None


@dataclass(frozen=True)
class Target:
    install: Install
    sources: Sources
    # What the series of the libraries underneath get in place of their locked versions.
    library_requirements: tuple[str, ...] = ()

    def home_of(self, series: Series) -> "Target":
        """A series without PyTensor runs on the same packages whatever the revision."""
        if series.subject == "pytensor" or isinstance(self.install.revision, Libraries):
            return self
        return Target(_libraries(self.library_requirements), self.sources)

    def layers_for(self, series: Series) -> "tuple[Layer, ...] | None":
        """It installs those that are missing. None if one can't be had."""
        try:
            return tuple(self.home_of(series).install.layers(series.layer))
        except UnavailableError:
            return None

    @property
    def python(self) -> Path:
        return self.install.stack.python

    @property
    def era(self) -> Era:
        return self.install.stack.era

    @property
    def label(self) -> str:
        return self.install.revision.label

    def variables(self, layer: str | None) -> dict[str, str]:
        files = json.dumps({class_name(path): str(path) for path in self.sources.workload_files})
        tests = str(self.sources.tests or "")
        own = {"PYTENSOR_BENCH_WORKLOADS": files, "PYTENSOR_BENCH_TESTS": tests}
        own["PYTENSOR_BENCH_REVISIONS"] = json.dumps(dict(self.sources.revisions))
        return self.install.variables(layer) | own


@functools.cache
def _libraries(requirements: tuple[str, ...]) -> Install:
    return ensure_install(Libraries.locked(), requirements=requirements)


def class_name(workload_file: Path) -> str:
    return re.sub(r"\W", "_", workload_file.stem)


def pattern_for(user_class: str) -> str:
    """Selects the series of one workload file."""
    return rf"^user\.{user_class}\."
