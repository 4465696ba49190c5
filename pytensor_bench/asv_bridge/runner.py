"""asv's runner, with a way for our notes to reach the results that it fills."""

from typing import Any

from asv import runner

from pytensor_bench.asv_bridge.environment import ErasEnvironment


def sign_and_run(benchmarks: Any, environment: Any, results: Any = None, **options: Any) -> Any:
    """For `asv run`, which makes no pairs: signatures at least show where nothing has changed."""
    if isinstance(environment, ErasEnvironment):
        selected = benchmarks.benchmark_selection
        environment.sign(
            name if selected[name] is None else f"{name}-{index}"
            for name in benchmarks
            for index in selected[name] or [0]
        )
    if results is not None:
        # What the environment will see of the benchmarks is saved with them.
        results.unsaved = getattr(environment, "unsaved", {})
    return runner.run_benchmarks(benchmarks, environment, results, **options)
