"""Every series, found by asv's own discovery, so that there is one definition of each."""

import itertools
from dataclasses import dataclass
from typing import Any

from asv_runner.discovery import disc_benchmarks

from ..api.errors import Rejected
from ..api.paths import SUITE
from .series import Method, Params


@dataclass(frozen=True)
class Entry:
    owner: Any
    method: Method
    params: Params
    # What the host is told.
    description: dict[str, Any]


def discover() -> dict[str, Entry]:
    entries = {}
    for benchmark in disc_benchmarks(str(SUITE)):
        method = getattr(benchmark.func, "method", None)
        if method is None:
            raise Rejected(f"{benchmark.name} has no guards: derive its class from Workload")
        combinations = zip(
            itertools.product(*benchmark._params), itertools.product(*benchmark.params), strict=True
        )
        for index, (params, shown) in enumerate(combinations):
            suffix = f"({', '.join(shown)})" if shown else ""
            entries[benchmark.name + suffix] = Entry(
                type(benchmark.func.__self__),
                method,
                params,
                {
                    "name": benchmark.name + suffix,
                    "benchmark": benchmark.name,
                    "index": index if shown else None,
                    "workload": benchmark.name.rpartition(".")[0] + suffix,
                    "role": method.role,
                    "library": method.library,
                    "layer": method.layer,
                    "unit": benchmark.unit,
                    "version": benchmark.version,
                    "timeout": benchmark.timeout,
                    "skip": method.skip_reason(params),
                    "can_unwrap": method.prepare_unwrapped is not None,
                    "can_overlap": method.can_overlap,
                    "subject": method.subject,
                    "caches": method.caches,
                    "metric": method.metric,
                    "process": method.process,
                },
            )
    return entries
