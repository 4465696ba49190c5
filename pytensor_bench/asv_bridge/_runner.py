"""asv's runner, with a way for our notes to reach the results that it fills."""

from typing import Any

from asv import runner


def run_benchmarks(benchmarks: Any, environment: Any, results: Any = None, **options: Any) -> Any:
    """Hand the results what the environment will see of their benchmarks, to be saved with them."""
    if results is not None:
        results.unsaved = getattr(environment, "unsaved", {})
    return runner.run_benchmarks(benchmarks, environment, results, **options)
