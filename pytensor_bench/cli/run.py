from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Suspects
from pytensor_bench.asv_bridge import raw_steps
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli import projects
from pytensor_bench.cli.options import Options, concluded
from pytensor_bench.cli.publish import announce
from pytensor_bench.environments import eras
from pytensor_bench.explain import describe, direct_code
from pytensor_bench.measure import preparation
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.plans import run as plan
from pytensor_bench.plans import spot_check
from pytensor_bench.plans.job import Job
from pytensor_bench.reports import run as reports
from pytensor_bench.reports.document import Report
from pytensor_bench.reports.noise import noted
from pytensor_bench.revisions.history import History, ReleaseHistory
from pytensor_bench.store.shards import Manifest
from pytensor_bench.system import console, limits
from pytensor_bench.system.errors import BenchError

# They have speed-ups and a regression. One era runs them all, so a first run needs one Python.
FIRST_RELEASES = ("2.38.3", "3.1.1", "3.1.2", "3.4.1")


def run(names: Sequence[str], steps: int | None, confirm: bool, options: Options) -> int:
    project, shard, fault = projects.project_for(names, options), options.shard, None
    if not names:
        projects.name_the_default("run", options)
    if not (names or options.library or options.threshold or options.budget):
        # A first run should end soon, and its report gives the wider bound.
        options = replace(options, soft_limit=0)
    with project.opened(names):
        history, commits = project.history, _commits(project.history, names, steps)
        # The oldest may be of another era than the newest.
        with preparation.in_background(history, commits[:-1][:1]):
            asv_run = project.start(commits)
            suite = "full" if options.library else "core" if names else "quick"
            selected = options.choose(asv_run.newest, suite, history.project)
            asv_run.list_benchmarks()
        chosen = shard.share_of(selected, project.store.records(), commits)
        _warn_of_undrawn(project, commits)
        with projects.job_for(project, asv_run, chosen, options, commits) as (job, processes):
            plan.measure(job, commits)
            suspects = raw_steps.suspects(job.timeline())
            if confirm:
                plan.confirm(job, commits, suspects)
            verdicts, coverage = plan.conclusion(job, commits, confirm)
            if confirm:
                fault = spot_check.fault_among(job, commits[-1])
                direct_code.place(job, processes, set(commits))
                describe.code(job, processes, commits)
        everything, own = ([each.name for each in part] for part in (selected, chosen))
        failure = fault or coverage.complaint()
        manifest = Manifest(shard.number, shard.total, "run", commits, everything, own, failure)
        manifest.write(project.results)
        if is_published := shard.total == 1 and bool(project.store.records()):
            project.publish()
        options.deliver(noted(_report(job, commits, suspects, coverage)))
    if is_published:
        announce(project.site)
    if fault:
        raise BenchError(fault)
    return concluded(verdicts, coverage.complaint())


def _report(job: Job, commits: list[str], suspects: Suspects, coverage: Coverage) -> Report:
    timeline = job.timeline()
    found = changes.worst_first(changes.trends(timeline, suspects))
    measured = [
        record
        for commit in commits
        for record in timeline.records.get(commit, ())
        if record.machine == job.machine or (job.code and record.notes.copied)
    ]
    units = {series.name: series.unit for series in job.chosen}
    left_out = plan.left_out(job, commits) if job.code else {}
    own = [change for change in found if change.after in commits]
    return reports.report(measured, units, own, job.history, coverage, left_out)


def _commits(history: History, names: Sequence[str], steps: int | None) -> list[str]:
    if not names and isinstance(history, ReleaseHistory):
        names = FIRST_RELEASES if history.project == "pytensor" else history.last_patches()
    named = {c for name in names or [history.default_branch()] for c in history.commits(name)}
    commits = history.in_order(named)
    if history.project == "pytensor":
        # Whatever is wrong with the oldest commit's place in history is wrong with the request.
        eras.fitting(history.revision(commits[0]).version)
    if steps is None or steps >= len(commits):
        limits.check_count(len(commits), limits.REVISIONS, "revisions", "Take some with --steps.")
        return commits
    last = len(commits) - 1
    return [commits[last - round(i * last / max(steps - 1, 1))] for i in reversed(range(steps))]


def _warn_of_undrawn(project: Project, commits: list[str]) -> None:
    for commit in sorted(set(commits) - project.ancestry().drawn):
        console.note(
            f"warning: {project.history.label(commit)} will not be on the graphs, which follow the "
            'first parents of the config\'s "branches".'
        )
