import time
from collections.abc import Sequence

from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.cli import conclusion, projects
from pytensor_bench.cli.options import Options
from pytensor_bench.explain.causes import Explainer
from pytensor_bench.model.series import Series
from pytensor_bench.plans import describe
from pytensor_bench.plans.watch import Watch
from pytensor_bench.site import explanation
from pytensor_bench.store.shards import Manifest
from pytensor_bench.system import failures
from pytensor_bench.system.errors import BenchError

_DEFAULT_SECONDS = 2 * 3600


def watch(name: str | None, options: Options) -> int:
    names = [name] if name else []
    project, shard = projects.project_for(names, options), options.shard
    if not name:
        projects.name_the_default("watch", options)
    with project.opened(names):
        deadline = time.monotonic() + (options.budget or _DEFAULT_SECONDS)
        tips, selected, chosen = [], [], []
        try:
            tips.append(project.history.commit(name or project.branch))
            if tips[0] not in project.ancestry().drawn:
                raise BenchError(
                    f'{name} is not on the config\'s "branches". Add its branch there.'
                )
            asv_run, suite = project.start(tips), "full" if options.library else "core"
            selected = options.choose(asv_run.newest, suite, project.history.project)
            chosen = shard.share_of(selected, project.store.records(), tips)
            asv_run.list_benchmarks()
            night = _watch(project, asv_run, tips[0], chosen, deadline, options)
            failure = night.run() or _why_behind(project, name, tips[0])
            if time.monotonic() < deadline:
                describe.list_ops(night.job, tips[0])
        except Exception as error:
            failure = failures.explain(error)
        everything, own = ([each.name for each in part] for part in (selected, chosen))
        manifest = Manifest(shard.number, shard.total, "watch", tips, everything, own, failure)
        manifest.write(project.results)
        if shard.total == 1:
            return conclusion.conclude(
                project, next(iter(tips), None), failure, options, everything
            )
    if failure:
        raise BenchError(failure)
    print(f"Shard {shard.number}/{shard.total} is done. `pytensor-bench merge` raises the alerts.")
    return 0


def _why_behind(project: Project, name: str | None, tip: str) -> str | None:
    """A hash can't have moved since the last update that worked."""
    failure = None if name and tip.startswith(name) else project.history.update_failure
    return (
        f"Nothing after {project.history.label(tip)} could be seen. {failure}" if failure else None
    )


def _watch(
    project: Project,
    asv_run: Run,
    tip: str,
    chosen: Sequence[Series],
    deadline: float,
    options: Options,
) -> Watch:
    explain = Explainer(lambda name, found: project.store.save_page(name, explanation.page(found)))
    job = projects.job_for(project, asv_run, chosen, options)
    measure = projects.measuring(asv_run, project)
    carrier = projects.carrier_for(job, asv_run, project) if options.only_affected else None
    return Watch(job, tip, measure, explain, deadline, project.accepted, carrier)
