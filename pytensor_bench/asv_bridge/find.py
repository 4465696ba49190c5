"""`asv find`, by the paired search that `bisect` uses, with asv's arguments and its last line."""

import re
from collections.abc import Sequence
from typing import Any

from asv.console import log
from asv.environment import get_environments
from asv.repo import get_repo

from pytensor_bench.asv_bridge.environment import ErasEnvironment
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.environments import eras
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import Answer, At, Question
from pytensor_bench.measure.scheduler import Limit, Scheduler
from pytensor_bench.measure.target import Target
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import OF_SPEED, Judgement, Verdict
from pytensor_bench.plans import find
from pytensor_bench.plans.find import Found
from pytensor_bench.reports import bisection
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.code import InstalledCode
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.store import journal
from pytensor_bench.system.console import printable
from pytensor_bench.system.errors import BenchError, UnbuildableError
from pytensor_bench.system.units import change, count

_JUDGED = *OF_SPEED, Verdict.UNCHANGED, Verdict.IDENTICAL


def run(conf: Any, args: Any) -> int:
    _refuse_other_environments(conf, args)
    repo = get_repo(conf)
    repo.pull()
    history, sign = repo.history, -1 if args.invert else 1
    commits = _with_start(history, args.range, repo.get_hashes_from_range(args.range)[::-1])
    if len(commits) < 2:
        raise BenchError(f"{args.range} holds no two commits to compare. Write it as GOOD..BAD.")
    asv_run = Run(conf, repo, commits, args.machine)
    chosen = _one_benchmark(args.bench, asv_run.newest, history.project)
    processes = Processes(history, conf.sources)
    with journal.scheduled(processes, conf.workspace, Limit()) as scheduler:
        finder = find.Finder(scheduler, history, InstalledCode(processes, Signer(is_quiet=True)))
        greatest = finder.greatest(chosen, commits, sign)
        if greatest and not args.skip_save:
            _store(greatest, scheduler.apart(asv_run.results(scheduler.evidence)))
    for text in dict.fromkeys(_described(history, each.cause) for each in finder.found):
        log.info(text)
    wanted = "improvement" if args.invert else "regression"
    if not greatest:
        return _say_none_found(finder.wholes, wanted)
    if candidates := greatest.cause.commits:
        named = repo.get_decorated_hash(candidates[-1], 8)
        doubt = f", or {count(len(candidates) - 1, 'commit')} before it" if candidates[1:] else ""
        log.info(f"Greatest {wanted} found: {named}{doubt}")
    else:
        log.info(f"No one commit accounts for the greatest {wanted}.")
    return 0


def _refuse_other_environments(conf: Any, args: Any) -> None:
    is_ours = all(isinstance(e, ErasEnvironment) for e in get_environments(conf, args.env_spec))
    if not is_ours or args.launch_method == "forkserver":
        raise BenchError(
            "Each commit runs on its era's packages, in new processes. "
            "Leave out --python, --environment and --launch-method."
        )


def _with_start(history: History, span: str, commits: list[str]) -> list[str]:
    """A..B leaves A out, and without it the commit right after A could not be named."""
    parent = history.facts(commits[0]).parent if commits else None
    if not parent:
        return commits
    # A range may have git's options around it.
    named = re.search(r"(\S+?)\.\.", span)
    whole = history.from_merge_base(history.commit(named[1]) if named else parent, commits)
    try:
        revision = history.revision(whole[0])
        if history.project == "pytensor":
            eras.fitting(revision.version)
    except UnbuildableError:
        return whole[1:]
    return whole


def _one_benchmark(pattern: str, target: Target, project: str) -> list[Series]:
    chosen = Selection(patterns=[pattern], subject=project).of(target)
    chosen = [series for series in chosen if series.benchmark == pattern] or chosen
    names = list(dict.fromkeys(series.benchmark for series in chosen))
    if len(names) > 1:
        raise BenchError(
            f"'{pattern}' matches more than one benchmark. Name one, such as {names[0]}."
        )
    return chosen


def _store(found: Found, scheduler: Scheduler) -> None:
    """Both sides' raw times and their pairs, so that `asv publish` shows the step as confirmed."""
    if found.pairs and found.cause.kind == "step":
        ends = At(found.cause.before), At(found.cause.after)
        scheduler.ask([Question(found.series, None, end) for end in ends])
        scheduler.evidence.keep([Answer(Question(found.series, *ends), found.pairs)])


def _described(history: History, finding: Finding) -> str:
    size = finding.reason or change(finding.ratio, finding.interval)
    doubt = " The dependencies changed too." if finding.across_eras and finding.commits else ""
    return printable(f"{finding.series}: {size}. {bisection.headline(history, finding)}{doubt}")


def _say_none_found(wholes: Sequence[tuple[Series, Judgement]], wanted: str) -> int:
    """A stretch with an end that does not run was not timed, so it may hold anything."""
    judged = [row.verdict for _, row in wholes if row.verdict in _JUDGED]
    unjudged = [
        (series, row)
        for series, row in wholes
        if row.verdict not in judged
        and not (judged and series.skip and row.verdict == Verdict.SKIPPED)
    ]
    for series, row in dict.fromkeys(unjudged):
        size = change(row.ratio, row.interval) or row.verdict
        log.info(printable(f"{series.name}: {size}, {row.reason}"))
    if unjudged:
        log.error(f"No {wanted} is confirmed, and a part of the range could not be judged.")
        return 2
    if set(judged).isdisjoint(OF_SPEED):
        log.info(f"Nothing changed: no {wanted} found at the middle or the end of the range.")
    else:
        log.info(f"No {wanted} found.")
    return 0
