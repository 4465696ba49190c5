"""What `run` and `watch` share: a history of the workspace, and measuring what it lacks."""

import math
from collections.abc import Mapping, Sequence

from pytensor_bench import console
from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.ledger import Ledger
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.commands.naming import _workspace_clone, is_folder
from pytensor_bench.commands.options import Options
from pytensor_bench.errors import BenchError
from pytensor_bench.histories import _names
from pytensor_bench.measuring.series import Outcome, Series
from pytensor_bench.workspace import COMMITS_CONFIG, LIBRARY_CONFIGS, RELEASES_CONFIG, Workspace


def ledger_for(names: Sequence[str], options: Options) -> Ledger:
    if folder := next(filter(is_folder, names), None):
        raise BenchError(
            f"{folder} is a folder, and a graph needs commits. Commit the work and name it with "
            "--repo, or give the folder to `compare`, `check` or `backends`."
        )
    clone = None if options.library or options.repo else _workspace_clone()
    is_releases = not options.repo and _names.mean_releases(names, clone)
    config = RELEASES_CONFIG if is_releases else COMMITS_CONFIG
    config = LIBRARY_CONFIGS.get(options.library or "", config)
    return Ledger(configs.load(Workspace.required(), config, options.workload_files), options.repo)


def measure(
    asv_run: Run,
    ledger: Ledger,
    missing: Mapping[str, Sequence[Series]],
    deadline: float = math.inf,
) -> None:
    # Skips take no time, and would make the estimate too short.
    timed = [series.name for todo in missing.values() for series in todo if not series.skip]
    progress, names = console.Progress(len(timed)), set(timed)
    for commit in filter(missing.get, missing):
        label = ledger.history.label(commit)

        def show(series: Series, outcome: Outcome, label: str = label) -> None:
            if series.name in names:
                progress.step(f"{label} {series.name}: {outcome.status}")

        asv_run.measure(commit, missing[commit], show, deadline)
