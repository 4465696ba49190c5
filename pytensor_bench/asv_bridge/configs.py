"""An asv config, made ready for either asv's commands or ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from asv import util
from asv.config import Config

from pytensor_bench.revisions.history import is_url
from pytensor_bench.store import accepted
from pytensor_bench.store.workspace import ALL_CONFIGS, COMMITS_CONFIG, Workspace
from pytensor_bench.system import bundle, limits
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import without_login

_Text = Annotated[str, msgspec.Meta(min_length=1)]
# asv checks none of its settings. For each that is read here: its type, and how to write it.
_SETTINGS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("project", "project_url", "show_commit_url"), (str, "a text in quotes")),
    **dict.fromkeys(
        ("repo", "benchmark_dir", "results_dir", "html_dir", "env_dir"), (_Text, "a path in quotes")
    ),
    **dict.fromkeys(
        ("dvcs", "environment_type", "launch_method"), (str | None, "a text in quotes")
    ),
    "branches": (list[_Text | None], 'a list such as ["main"]'),
    "pythons": (list[str], '["auto"]'),
    "hash_length": (int, "a whole number"),
    "default_benchmark_timeout": (float, "a number of seconds"),
    "matrix": (dict, "a table in braces"),
    **dict.fromkeys(("exclude", "include"), (list[dict], "a list of tables")),
    "regressions_thresholds": (dict[str, float], 'a table such as {".*": 0.05}'),
    "regressions_first_commits": (dict[str, str | None], 'a table such as {".*": "rel-3.0.0"}'),
}


def load(workspace: Workspace, name: str, workload_files: Sequence[Path] = ()) -> Any:
    path = workspace.root / name
    # A workspace that an earlier release has made may lack a history's config.
    source = path if path.exists() or name == COMMITS_CONFIG else bundle.ROOT / name
    try:
        limits.check_size(source, limits.SETTINGS_BYTES, "It is no config of asv's.")
        conf = Config.load(str(source))
    except (util.UserError, ValueError, TypeError, OSError) as error:
        raise BenchError(f"{path} can't be read: {error}. Repair it.") from None
    complete(conf, workspace, workload_files, path)
    return conf


def load_all(workspace: Workspace) -> dict[str, Any]:
    return {name: load(workspace, name) for name in ALL_CONFIGS}


def complete(conf: Any, workspace: Workspace, workload_files: Sequence[Path], file: Path) -> None:
    """Make paths absolute, and lend the package's benchmarks to a workspace that has none."""
    for name, (kind, form) in _SETTINGS.items():
        try:
            msgspec.convert(getattr(conf, name), kind)
        except msgspec.ValidationError as error:
            raise BenchError(
                f'In {file}, "{name}" is wrong: {error}. Write it as {form}.'
            ) from None
    # The site links to these.
    conf.project_url = without_login(conf.project_url)
    conf.show_commit_url = without_login(conf.show_commit_url)
    conf.sources = workspace.sources(workload_files, conf.benchmark_dir)
    conf.benchmark_dir = str(conf.sources.benchmarks)
    conf.work = None
    conf.workspace = workspace.root
    conf.accepted_file = workspace.root / accepted.FILE
    conf.results_dir = str(workspace.root / conf.results_dir)
    conf.html_dir = str(workspace.root / conf.html_dir)
    if not is_url(conf.repo):
        conf.repo = str(workspace.root / Path(conf.repo).expanduser())
