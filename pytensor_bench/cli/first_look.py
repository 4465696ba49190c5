"""What `run` does in a new workspace when it is told nothing: little, quickly, and every view."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from pytensor_bench.analysis.lines import Link, is_suspect
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.asv_bridge.running import Run
from pytensor_bench.cli import projects
from pytensor_bench.cli.options import Options
from pytensor_bench.environments import eras
from pytensor_bench.measure import pairing, preparation
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.model.series import Series
from pytensor_bench.plans import describe
from pytensor_bench.plans.confirm import Confirmer
from pytensor_bench.plans.first_pairs import FirstPairs
from pytensor_bench.plans.job import Job
from pytensor_bench.signatures.signer import Signer
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, Pairs
from pytensor_bench.store.shards import Manifest
from pytensor_bench.system import console, progress
from pytensor_bench.system.errors import UnavailableError, UnbuildableError

_SUITE, _THRESHOLD = "quick", 0.1
# An alarm among these series needs seven pairs. Only a slowdown is pursued beyond the most.
_FEWEST_PAIRS, _MOST_PAIRS = 2, 8
_BUILDING, _TIMING, _CONFIRMING = "Building", "Timing", "Confirming"
_DIRECT, _DESCRIBING, _PUBLISHING = "Timing direct code", "Reading the code", "Publishing"
# On two cores, from empty caches.
_USUAL_SECONDS = {
    _BUILDING: 70,
    _TIMING: 35,
    _CONFIRMING: 125,
    _DIRECT: 12,
    _DESCRIBING: 8,
    _PUBLISHING: 3,
}
# Where it would take longer, one pair clears a series, speed-ups that come with other dependencies
# stay unconfirmed, and only the newest step gets a diff. That leaves this share of the confirming.
_MOST_SECONDS, _SHARE_IN_A_HURRY = 190, 0.5


def is_wanted(project: Project, names: Sequence[str], options: Options) -> bool:
    usual = vars(Options(json_file=options.json_file, markdown_file=options.markdown_file))
    is_plain = all((value or None) == (usual[n] or None) for n, value in vars(options).items())
    return is_plain and not names and not project.store.records()


def take(project: Project, commits: list[str], options: Options) -> Job:
    console.note(
        f"A first look: the {_SUITE} suite on {len(commits)} releases, for changes of "
        f"{_THRESHOLD:.0%} or more."
    )
    with progress.stages(_USUAL_SECONDS) as stages:
        stages.start(_BUILDING)
        on_c = Selection(_SUITE, backends=["c"])
        lanes = _by_era(project, commits)
        with preparation.in_background(project.history, lanes, project.conf.sources, on_c):
            asv_run = project.start(commits)
            chosen = options.choose(asv_run.newest, _SUITE, project.history.project)
            asv_run.list_benchmarks()
            # A core is free while the older era compiles, and the first reading is the slow one.
            Signer(is_quiet=True).afresh(asv_run.newest, chosen)
        job = projects.job_for(project, asv_run, chosen, replace(options, threshold=_THRESHOLD))
        stages.start(_TIMING)
        _pair_once(job, project, asv_run, commits)
        stages.start(_CONFIRMING)
        if is_hurried := stages.seconds_in_all() > _MOST_SECONDS:
            stages.shorten(_SHARE_IN_A_HURRY)
        confirmer = Confirmer(job, commits, math.inf)
        _confirm(confirmer, is_hurried)
        stages.start(_DIRECT)
        confirmer.place_beside_direct_code()
        stages.start(_DESCRIBING)
        describe.code(job, commits[-1:] if is_hurried else commits, math.inf)
        stages.start(_PUBLISHING)
        names = [series.name for series in chosen]
        Manifest(1, 1, "run", commits, names, names).write(project.results)
        project.publish()
    return job


def _by_era(project: Project, commits: list[str]) -> list[list[str]]:
    """The newest first in each."""

    def era(commit: str) -> str:
        return eras.fitting(project.history.revision(commit).version)[0].name

    return [list(own) for _, own in itertools.groupby(reversed(commits), era)]


def _pair_once(job: Job, project: Project, asv_run: Run, commits: list[str]) -> None:
    """The pairs' samples are the raw values, so asv starts no process for those."""
    ready = [commit for commit in commits if _installs(job, commit)]
    links = [Link(series, *ends) for series in job.chosen for ends in itertools.pairwise(ready)]
    error_rate = REPORT_ERROR_RATE / max(1, sum(link.series.role != "direct" for link in links))

    def new_pairs(series: Series, across_eras: bool) -> Pairs:
        return pairing.new_pairs(series, error_rate, across_eras, job.threshold)

    FirstPairs(job, projects.measuring(asv_run, project), asv_run.keep, new_pairs)(links)
    # asv stores why the others have no number.
    rest = set(commits) - set(job.timeline().commits)
    projects.measure(asv_run, project, {c: job.chosen for c in commits if c in rest})


def _installs(job: Job, commit: str) -> bool:
    try:
        job.measurer.target(commit)
    except (UnavailableError, UnbuildableError):
        return False
    return True


def _confirm(confirmer: Confirmer, is_hurried: bool) -> None:
    def wants_more(pairs: Pairs) -> bool:
        if not pairs.log_ratios:
            return True
        number, is_slower = len(pairs.log_ratios), pairs.estimate.centre > 0
        if is_hurried and pairs.across_eras and not is_slower:
            return False
        if number < _FEWEST_PAIRS and not is_hurried:
            return True
        return is_suspect(pairs) and (is_slower or number < _MOST_PAIRS)

    confirmer.pair(list(confirmer._neighbours(confirmer.job.timeline())), wants_more)
