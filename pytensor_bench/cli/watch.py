from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli import conclusion, projects
from pytensor_bench.cli.options import Options
from pytensor_bench.explain import describe, direct_code
from pytensor_bench.explain.causes import Explainer
from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.measure.processes import Processes
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.watch import Watch
from pytensor_bench.site import explanation
from pytensor_bench.store.shards import Manifest
from pytensor_bench.system import failures
from pytensor_bench.system.errors import BenchError

_USUAL_BUDGET = 2 * 3600


def watch(name: str | None, options: Options) -> int:
    names = [name] if name else []
    project, shard = projects.project_for(names, options), options.shard
    if not name:
        projects.name_the_default("watch", options)
    with project.opened(names):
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
            with projects.job_for(project, asv_run, chosen, options, (), _USUAL_BUDGET) as opened:
                failure = _night(project, *opened, tips[0]) or _why_behind(project, name, tips[0])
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


def _night(project: Project, job: Job, processes: Processes, tip: str) -> str | None:
    def keep_page(name: str, evidence: Evidence) -> None:
        project.store.save_page(name, explanation.page(evidence))

    night = Watch(job, tip, Explainer(processes, keep_page), project.accepted)
    failure = night.run()
    direct_code.place(job, processes, night.watched())
    describe.list_ops(job, processes, tip)
    return failure


def _why_behind(project: Project, name: str | None, tip: str) -> str | None:
    """A hash can't have moved since the last update that worked."""
    failure = None if name and tip.startswith(name) else project.history.update_failure
    return (
        f"Nothing after {project.history.label(tip)} could be seen. {failure}" if failure else None
    )
