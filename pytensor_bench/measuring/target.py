"""Everything that a measured process is started from."""

import json
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench.environments.installs import Install


@dataclass(frozen=True)
class Sources:
    """Where the benchmarks are defined."""

    benchmarks: Path
    workload_files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Target:
    install: Install
    sources: Sources

    @property
    def python(self) -> Path:
        return self.install.stack.python

    @property
    def label(self) -> str:
        return self.install.revision.label

    def variables(self, layer: str | None) -> dict[str, str]:
        files = json.dumps([str(path) for path in self.sources.workload_files])
        return self.install.variables(layer) | {"PYTENSOR_BENCH_WORKLOADS": files}
