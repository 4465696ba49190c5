"""An asv config, made ready for either asv's commands or ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.config import Config

from pytensor_bench.errors import BenchError
from pytensor_bench.histories.history import is_url
from pytensor_bench.workspace import Workspace


def load(workspace: Workspace, name: str, workload_files: Sequence[Path] = ()) -> Any:
    path = workspace.root / name
    try:
        conf = Config.load(str(path))
    except (util.UserError, ValueError, TypeError) as error:
        raise BenchError(f"{path} can't be read: {error} Repair it.") from None
    complete(conf, workspace, workload_files)
    return conf


def complete(conf: Any, workspace: Workspace, workload_files: Sequence[Path] = ()) -> None:
    """Make paths absolute, and lend the package's benchmarks to a workspace that has none."""
    conf.sources = workspace.sources(workload_files, conf.benchmark_dir)
    conf.benchmark_dir = str(conf.sources.benchmarks)
    conf.results_dir = str(workspace.root / conf.results_dir)
    conf.html_dir = str(workspace.root / conf.html_dir)
    if not is_url(conf.repo):
        conf.repo = str(workspace.root / Path(conf.repo).expanduser())
