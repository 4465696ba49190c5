"""An asv config, made ready for either asv's commands or ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.config import Config

from pytensor_bench._revisions.history import is_url
from pytensor_bench._store import accepted
from pytensor_bench._store.workspace import ALL_CONFIGS, COMMITS_CONFIG, Workspace
from pytensor_bench._system import bundle, limits
from pytensor_bench._system.errors import BenchError


def load(workspace: Workspace, name: str, workload_files: Sequence[Path] = ()) -> Any:
    path = workspace.root / name
    # A workspace that an earlier release has made may lack a history's config.
    source = path if path.exists() or name == COMMITS_CONFIG else bundle.ROOT / name
    try:
        limits.check_size(source, limits.SETTINGS_BYTES, "It is no config of asv's.")
        conf = Config.load(str(source))
    except (util.UserError, ValueError, TypeError, OSError) as error:
        raise BenchError(f"{path} can't be read: {error}. Repair it.") from None
    complete(conf, workspace, workload_files)
    return conf


def load_all(workspace: Workspace) -> dict[str, Any]:
    return {name: load(workspace, name) for name in ALL_CONFIGS}


def complete(conf: Any, workspace: Workspace, workload_files: Sequence[Path] = ()) -> None:
    """Make paths absolute, and lend the package's benchmarks to a workspace that has none."""
    conf.sources = workspace.sources(workload_files, conf.benchmark_dir)
    conf.benchmark_dir = str(conf.sources.benchmarks)
    conf.work = None
    conf.workspace = workspace.root
    conf.accepted_file = workspace.root / accepted.FILE
    conf.results_dir = str(workspace.root / conf.results_dir)
    conf.html_dir = str(workspace.root / conf.html_dir)
    if not is_url(conf.repo):
        conf.repo = str(workspace.root / Path(conf.repo).expanduser())
