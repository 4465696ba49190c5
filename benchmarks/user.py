"""Users' own graphs: a class for each workload file that the host names."""

import os as _os

from .harness.sources import files as _files

globals().update(_files.workloads(_os.environ.get("PYTENSOR_BENCH_WORKLOADS", "{}"), __name__))
