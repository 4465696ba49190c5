"""PyTensor's backends, from the table that the harness reads too."""

import tomllib

from pytensor_bench.system import bundle

BACKENDS = tomllib.loads((bundle.BENCHMARKS / "backends.toml").read_text("utf-8-sig"))
WITH_THREADS = tuple(name for name, entry in BACKENDS.items() if entry.get("threads"))
