import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Suspects
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.asv_bridge import raw_steps
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli import first_look, projects
from pytensor_bench.cli.options import Options
from pytensor_bench.cli.publish import announce
from pytensor_bench.environments import eras
from pytensor_bench.measure import preparation, survey
from pytensor_bench.model.series import Series, exit_code
from pytensor_bench.plans import describe, spot_check
from pytensor_bench.plans.confirm import Confirmer
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.sweep import Sweep
from pytensor_bench.reports import run as reports
from pytensor_bench.reports.noise import noted
from pytensor_bench.revisions.history import History, ReleaseHistory
from pytensor_bench.store.shards import Manifest
from pytensor_bench.system import console, limits
from pytensor_bench.system.units import count

# Two pairs of neighbours, one with a speed-up between them and one with a regression.
FIRST_RELEASES = ("2.26.3", "2.26.4", "3.1.1", "3.1.2")
_LEAST_SECONDS_FOR_PAIRING = 180
# Pairing a series takes about that many times as long as asv took over it.
_PAIRING_OVER_MEASURING = 3
# Of a large sweep, for what it does not pursue without a limit.
_SECONDS_FOR_EACH_COMMIT = 10


@dataclass(frozen=True)
class _Done:
    job: Job
    suspects: Suspects = ()
    # Of a sweep: its gaps, and why its results can't be trusted.
    left_out: dict[str, int] | None = None
    fault: str | None = None


def run(names: Sequence[str], steps: int | None, confirm: bool, options: Options) -> int:
    project = projects.project_for(names, options)
    if not names:
        projects.name_the_default("run", options)
    with project.opened(names):
        commits = _commits(project.history, names, steps)
        if confirm and steps is None and first_look.is_wanted(project, names, options):
            done = _Done(first_look.take(project, commits, options))
        else:
            done = _measure(project, commits, names, confirm, options)
        timeline = done.job.timeline()
    return _report(project, commits, done, timeline, confirm, options)


def _measure(
    project: Project, commits: list[str], names: Sequence[str], confirm: bool, options: Options
) -> _Done:
    history, shard = project.history, options.shard
    # The oldest may be of another era than the newest.
    with preparation.in_background(history, [commits[:-1][:1]], project.conf.sources):
        asv_run = project.start(commits)
        suite = "full" if options.library else "core" if names else "quick"
        selected = options.choose(asv_run.newest, suite, history.project)
    chosen = shard.share_of(selected, project.store.records(), commits)
    _warn_of_undrawn(project, commits)
    job = projects.job_for(project, asv_run, chosen, options, commits)
    sweep = None
    if options.only_affected:
        asv_run.list_benchmarks()
        sweep = Sweep(projects.carrier_for(job, asv_run, project), asv_run.keep, commits)
        sweep.screen()
    else:
        missing = _missing(job.timeline(), asv_run.machine, commits, chosen)
        projects.measure(asv_run, project, missing)

    started = time.monotonic()
    if sweep and confirm:
        deadline = started + _seconds_for_pairing(job, commits, names, options)
        sweep.follow_up(deadline, is_binding=bool(options.budget))
    spent = time.monotonic() - started
    if sweep:
        sweep.spread()
    suspects, fault = raw_steps.suspects(job.timeline()), None
    if confirm:
        deadline = time.monotonic() + _seconds_for_pairing(job, commits, names, options) - spent
        _confirm(job, commits, suspects, deadline, options)
        describe.code(job, commits, deadline if options.budget else math.inf)
        fault = spot_check.fault_among(job, commits[-1]) if sweep else None
    everything, own = ([each.name for each in part] for part in (selected, chosen))
    Manifest(shard.number, shard.total, "run", commits, everything, own).write(project.results)
    if shard.total == 1:
        project.publish()
    return _Done(job, suspects, sweep.left_out() if sweep else None, fault)


def _report(
    project: Project,
    commits: list[str],
    done: _Done,
    timeline: Timeline,
    confirm: bool,
    options: Options,
) -> int:
    assert done.job.machine
    found = changes.worst_first(changes.trends(timeline, done.suspects))
    found = [change for change in found if change.after in set(commits)]
    measured = [
        record
        for commit in commits
        for record in timeline.records.get(commit, ())
        if record.machine == done.job.machine["machine"]
        or (options.only_affected and record.notes.copied)
    ]
    units = {series.name: series.unit for series in done.job.chosen}
    report = reports.report(measured, units, found, project.history, done.left_out)
    options.deliver(noted(report))
    if options.shard.total == 1:
        announce(project.site)
    if done.fault:
        console.note(f"error: {done.fault}")
        return 2
    if any(change.verdict == "slower" for change in found):
        return 1
    early = {(p.commit, n) for n in timeline.points for p in changes.too_early(timeline, n)}
    code = exit_code(
        each.outcome
        for record in measured
        for name, each in record.readings.items()
        if (record.commit, name) not in early
    )
    if confirm and not code and (unsettled := sum(change.is_unsettled for change in found)):
        console.note(
            f"error: The pairing left {count(unsettled, 'possible change')} unsettled. "
            "Run the same command again to go on, with a higher --budget or none."
        )
        return 2
    return code


def _confirm(
    job: Job, commits: list[str], suspects: Suspects, deadline: float, options: Options
) -> None:
    confirmer = Confirmer(job, set(commits), deadline)
    confirmer.judge_steps(suspects)
    confirmer.tie_to_anchors()
    is_bounded = options.budget or _is_large_sweep(job, options)
    replace(confirmer, deadline=deadline if is_bounded else math.inf).place_beside_direct_code()
    if options.budget:
        return
    if _is_large_sweep(job, options):
        job = replace(job, chosen=[series for series in job.chosen if not survey.is_slow(series)])
    replace(confirmer, job=job).pursue(suspects)


def _is_large_sweep(job: Job, options: Options) -> bool:
    return options.only_affected and survey.is_large(job.chosen)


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


def _missing(
    timeline: Timeline, machine: str, commits: list[str], chosen: list[Series]
) -> dict[str, list[Series]]:
    done = {
        (commit, name)
        for commit in commits
        for record in timeline.records.get(commit, ())
        for name, reading in record.readings.items()
        # A failure may have been this machine's, and a skip may have been withdrawn.
        if record.machine == machine and reading.outcome.status == "ok"
    }
    if done:
        console.note(f"Skipping {len(done)} results that are measured already")
    return {commit: [s for s in chosen if (commit, s.name) not in done] for commit in commits}


def _seconds_for_pairing(
    job: Job, commits: list[str], names: Sequence[str], options: Options
) -> float:
    if options.budget:
        return options.budget
    if _is_large_sweep(job, options):
        return max(_LEAST_SECONDS_FOR_PAIRING, _SECONDS_FOR_EACH_COMMIT * len(commits))
    timeline = job.timeline()
    stored = (record for commit in commits for record in timeline.records.get(commit, ()))
    spent = sum(record.notes.costs.get(name, 0) for record in stored for name in record.readings)
    # The first run should stay short.
    is_first = not (names or options.library or options.repo)
    return max(_LEAST_SECONDS_FOR_PAIRING, 0 if is_first else _PAIRING_OVER_MEASURING * spent)
