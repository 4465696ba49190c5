"""pytest-benchmark tests: a class for each test function that the host has had collected."""

import os as _os

from .harness.sources.pytest_tests import classes as _classes

globals().update(_classes.of(_os.environ.get("PYTENSOR_BENCH_TESTS", ""), __name__))
