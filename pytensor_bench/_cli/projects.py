"""What `run` and `watch` share: a history of the workspace, and measuring what it lacks."""

import math
from collections.abc import Mapping, Sequence

from pytensor_bench._cli.options import Options
from pytensor_bench._cli.revision_names import _workspace_clone, is_folder
from pytensor_bench._model.series import Outcome, Series
from pytensor_bench._revisions import ambiguity
from pytensor_bench._store.workspace import (
    COMMITS_CONFIG,
    LIBRARY_CONFIGS,
    RELEASES_CONFIG,
    Workspace,
)
from pytensor_bench._system import console
from pytensor_bench._system.errors import BenchError
from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge._project import Project
from pytensor_bench.asv_bridge.running import Run


def project_for(names: Sequence[str], options: Options) -> Project:
    if folder := next(filter(is_folder, names), None):
        raise BenchError(
            f"{folder} is a folder, and a graph needs commits. Commit the work and name it with "
            "--repo, or give the folder to `compare`, `check` or `backends`."
        )
    clone = None if options.library or options.repo else _workspace_clone()
    is_releases = not options.repo and ambiguity.mean_releases(names, clone)
    config = RELEASES_CONFIG if is_releases else COMMITS_CONFIG
    config = LIBRARY_CONFIGS.get(options.library or "", config)
    return Project(configs.load(Workspace.required(), config, options.workload_files), options.repo)


def measure(
    asv_run: Run,
    project: Project,
    missing: Mapping[str, Sequence[Series]],
    deadline: float = math.inf,
) -> None:
    # Skips take no time, and would make the estimate too short.
    timed = [series.name for todo in missing.values() for series in todo if not series.skip]
    progress, names = console.Progress(len(timed)), set(timed)
    for commit in filter(missing.get, missing):
        label = project.history.label(commit)

        def show(series: Series, outcome: Outcome, label: str = label) -> None:
            if series.name in names:
                progress.step(f"{label} {series.name}: {outcome.status}")

        asv_run.measure(commit, missing[commit], show, deadline)
