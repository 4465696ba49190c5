"""`asv find`, by the paired search that `bisect` uses, with asv's arguments and its last line."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asv.console import log
from asv.environment import get_environments
from asv.repo import get_repo

from pytensor_bench.asv_bridge.environment import ErasEnvironment
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.environments import eras
from pytensor_bench.measure import budgets
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.measure.target import Target
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Series
from pytensor_bench.plans import keep
from pytensor_bench.plans.bisector import Bisector
from pytensor_bench.reports import bisection
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.stats.rows import Row
from pytensor_bench.system.console import printable
from pytensor_bench.system.errors import BenchError, UnbuildableError
from pytensor_bench.system.units import change, count


@dataclass
class _Finder:
    measurer: Measurer
    # Each with the pairs that confirmed it. A failure has none.
    found: list[tuple[Finding, Pairs | None]] = field(default_factory=list)
    # The verdict on the ends of each range that was searched.
    wholes: list[tuple[Series, Row]] = field(default_factory=list)

    def search(self, chosen: Sequence[Series], commits: list[str]) -> None:
        if len(commits) < 2:
            return
        bisector = Bisector(self.measurer, commits)
        for series, (whole, pairs) in bisector.ends(chosen, budgets.for_ends(chosen)).items():
            if whole.is_change:
                traced = bisector.trace(series, whole, pairs)
                whole = traced.whole
                for cause in traced.causes:
                    self.found.append((cause, bisector.pairs_of(series, cause)))
                    # The commits on which it runs may hold a change of speed as well.
                    if cause.verdict == "broken":
                        self.search([series], commits[: commits.index(cause.before) + 1])
                    elif cause.verdict == "fixed":
                        self.search([series], commits[commits.index(cause.after) :])
            self.wholes.append((series, whole))
        bisector.checkpoint.discard()

    def greatest(self, sign: int) -> tuple[Finding, Pairs | None] | None:
        """Of the slowdowns, or with a negative sign of the speed-ups."""
        wanted = [each for each in self.found if sign * _log_ratio(each[0]) > 0]
        return max(wanted, key=lambda each: sign * _log_ratio(each[0]), default=None)


def _log_ratio(finding: Finding) -> float:
    """As in stock asv, a call that no longer ends in time is the greatest of slowdowns."""
    if "timed out" in (finding.reason or ""):
        return math.inf if finding.verdict == "broken" else -math.inf
    return math.log(finding.ratio or 1)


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
    finder = _Finder(Measurer(history, conf.sources, Signer(is_quiet=True)))
    finder.search(chosen, commits)
    if not finder.greatest(sign) and len(commits) > 2:
        # A change that a later one undoes leaves the ends alike.
        middle = len(commits) // 2
        finder.search(chosen, commits[: middle + 1])
        finder.search(chosen, commits[middle:])

    for text in dict.fromkeys(_described(history, finding) for finding, _ in finder.found):
        log.info(text)
    wanted = "improvement" if args.invert else "regression"
    if not (greatest := finder.greatest(sign)):
        return _say_none_found(finder.wholes, wanted)
    finding, pairs = greatest
    if pairs and finding.kind == "step" and not args.skip_save:
        series = next(each for each in chosen if each.name == finding.series)
        _store(series, finding, pairs, asv_run, Path(conf.results_dir))
    if candidates := finding.commits:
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


def _store(series: Series, finding: Finding, pairs: Pairs, asv_run: Run, results: Path) -> None:
    """Both sides' raw times and their pairs, so that `asv publish` shows the step as confirmed."""
    ends = finding.before, finding.after
    for commit in ends:
        asv_run.measure(commit, [series], lambda series, outcome: None)
    keep.add_pairs(results, asv_run.machine, *ends, {series: pairs})


def _described(history: History, finding: Finding) -> str:
    size = finding.reason or change(finding.ratio, finding.interval)
    doubt = " The dependencies changed too." if finding.across_eras and finding.commits else ""
    return printable(f"{finding.series}: {size}. {bisection.headline(history, finding)}{doubt}")


def _say_none_found(wholes: Sequence[tuple[Series, Row]], wanted: str) -> int:
    """A stretch with an end that does not run was not timed, so it may hold anything."""
    judged = [row.verdict for _, row in wholes if row.verdict in ("unchanged", "slower", "faster")]
    unjudged = [
        (series, row)
        for series, row in wholes
        if row.verdict not in judged and not (judged and series.skip and row.verdict == "skipped")
    ]
    for series, row in dict.fromkeys(unjudged):
        size = change(row.ratio, row.interval) or row.verdict
        log.info(printable(f"{series.name}: {size}, {row.reason}"))
    if unjudged:
        log.error(f"No {wanted} is confirmed, and a part of the range could not be judged.")
        return 2
    if set(judged) == {"unchanged"}:
        log.info(f"Nothing changed: no {wanted} found at the middle or the end of the range.")
    else:
        log.info(f"No {wanted} found.")
    return 0
