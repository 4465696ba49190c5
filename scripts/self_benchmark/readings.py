"""Runs in the measured environment: asv's reading of a series, in turns with plain timeit."""

import json
import statistics
import sys
import timeit

from asv_runner.discovery import get_benchmark_from_name

_TURNS = 25


def compare(root: str, asv_id: str) -> tuple[float, float]:
    """Return timeit's seconds, and the reading over them."""
    benchmark = get_benchmark_from_name(root, asv_id, {"warmup_time": 0})
    benchmark.do_setup()
    trial = benchmark.func.method.prepare(benchmark._current_params)
    call = "f(x).block_until_ready()" if asv_id.rpartition("-")[0].endswith("jax") else "f(x)"
    plain = timeit.Timer(call, globals={"f": trial._function, "x": trial._arguments[0]})
    references, ratios = [], []
    for _ in range(_TURNS):
        result = benchmark.do_run()
        reading = statistics.median(result["samples"])
        # As many as in one of asv's samples, so that both are interrupted equally often.
        calls = result["number"] * trial.batches.calls
        references.append(statistics.median(plain.repeat(10, calls)) / calls)
        ratios.append(reading / references[-1])
    return statistics.median(references), statistics.median(ratios)


if __name__ == "__main__":
    print(json.dumps(compare(*sys.argv[1:])))
