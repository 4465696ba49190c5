"""What `run` and `watch` share: a history of the workspace, and measuring what it lacks."""

import contextlib
import math
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.cli.options import Options
from pytensor_bench.cli.revision_names import is_folder, workspace_clone
from pytensor_bench.measure.processes import Processes
from pytensor_bench.model.series import Series
from pytensor_bench.plans.job import Job
from pytensor_bench.revisions import ambiguity
from pytensor_bench.signatures.code import InstalledCode
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.store.workspace import (
    COMMITS_CONFIG,
    LIBRARY_CONFIGS,
    RELEASES_CONFIG,
    Workspace,
)
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.redaction import shown


def project_for(names: Sequence[str], options: Options) -> Project:
    if folder := next(filter(is_folder, names), None):
        raise BenchError(
            f"{folder} is a folder, and a graph needs commits. Commit the work and name it with "
            "--repo, or give the folder to `compare`, `check` or `backends`."
        )
    clone = None if options.library or options.repo else workspace_clone()
    is_releases = not options.repo and ambiguity.mean_releases(names, clone)
    config = RELEASES_CONFIG if is_releases else COMMITS_CONFIG
    config = LIBRARY_CONFIGS.get(options.library or "", config)
    return Project(configs.load(Workspace.required(), config, options.workload_files), options.repo)


def name_the_default(command: str, options: Options) -> None:
    """With nothing named, it is the releases, even in a workspace that was made for a clone."""
    if options.repo or options.library:
        return
    # The other history's config is not needed here, so a fault in it stops nothing.
    with contextlib.suppress(BenchError):
        conf = configs.load(Workspace.required(), COMMITS_CONFIG)
        console.note(
            f"Using PyTensor's releases. For the commits of {shown(conf.repo)}, run "
            f"`pytensor-bench {command} {shlex.quote(conf.branches[0] or 'HEAD')}`."
        )


@contextlib.contextmanager
def job_for(
    project: Project,
    asv_run: Run,
    chosen: Sequence[Series],
    options: Options,
    also: Sequence[str] = (),
    usual_budget: float = math.inf,
) -> Iterator[tuple[Job, Processes]]:
    """`also` are commits to work on even if the graphs leave them out."""
    processes = Processes(project.history, asv_run.newest.sources)
    with options.scheduled(processes, usual_budget) as scheduler:
        results = asv_run.results(scheduler.evidence)
        signer = Signer(seconds_left=scheduler.seconds_left)
        code = InstalledCode(processes, signer) if options.only_affected else None
        setting = project.history, project.ancestry(also), project.date_of
        scheduler.evidence = results
        yield Job(results, scheduler, *setting, chosen, options.threshold, code), processes


def results_folders() -> list[Path]:
    return [Path(conf.results_dir) for conf in configs.load_all(Workspace.required()).values()]
