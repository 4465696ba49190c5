"""`run`: a value for each series on each commit, and a verdict on each step between them."""

from collections import defaultdict
from collections.abc import Sequence

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Suspects
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.plans import carry, steps
from pytensor_bench.plans.job import Job
from pytensor_bench.plans.steps import Wanted


def measure(job: Job, commits: Sequence[str]) -> None:
    wanted = _wanted(job, commits)
    if job.code:
        for commit in commits:
            carry.onto(job, commit, wanted[commit])
        return
    # A failure may have been this machine's, and a skip may have been withdrawn.
    done = {
        (commit, name)
        for commit in commits
        for record in job.timeline().records.get(commit, ())
        for name, reading in record.readings.items()
        if record.machine == job.machine and reading.outcome.status == "ok"
    }
    steps.measure(job, {c: [s for s in wanted[c] if (c, s.name) not in done] for c in commits})


def confirm(job: Job, commits: Sequence[str], suspects: Suspects = ()) -> None:
    steps.judge_steps(job, set(commits), suspects)
    while job.code and job.scheduler.has_time() and (middles := _middles(job, commits)):
        for commit, chosen in middles.items():
            carry.onto(job, commit, chosen)
        steps.judge_steps(job, set(commits))
    steps.tie_to_anchors(job, set(commits))


def conclusion(job: Job, commits: Sequence[str], has_pairs: bool) -> tuple[list[Verdict], Coverage]:
    """A failure on a commit counts, even if the one before has it too."""
    timeline, asked = job.timeline(), set(commits)
    rows = [*steps.without_result(job, _wanted(job, commits))]
    rows += steps.judgements(job, asked) if has_pairs else ()
    verdicts = [each.verdict for each in changes.worst_first(job.trends()) if each.after in asked]
    for name, points in timeline.points.items():
        early = changes.too_early(timeline, name)
        own = (each for each in points.values() if each.commit in asked and each not in early)
        verdicts += [Verdict.BROKEN for each in own if each.reading.outcome.status == "broken"]
    return verdicts, Coverage.of(rows, not job.scheduler.has_time())


def left_out(job: Job, commits: Sequence[str]) -> dict[str, int]:
    """For each series that has any, the number of commits without a result."""
    points = job.timeline().points
    gaps = {name: len(set(commits) - points.get(name, {}).keys()) for name in job.series}
    return {name: number for name, number in gaps.items() if number}


def _wanted(job: Job, commits: Sequence[str]) -> Wanted:
    """Nearly every commit changes the life-cycle series, so signatures leave them to the ends."""
    calls = [each for each in job.chosen if not (job.code and each.is_stage)]
    line = [commit for commit in commits if job.ancestry.leads_to(commit, commits[-1])]
    return dict.fromkeys(commits, job.chosen) | dict.fromkeys(line[1:-1], calls)


def _middles(job: Job, commits: Sequence[str]) -> Wanted:
    """For each change that lies across commits without a result, the one that halves it."""
    points, leads_to = job.timeline().points, job.ancestry.leads_to
    found: dict[str, list[Series]] = defaultdict(list)
    for step in changes.worst_first(job.trends()):
        if step.kind == "step" and step.verdict != Verdict.UNCONFIRMED:
            inside = (c for c in commits if leads_to(step.before, c) and leads_to(c, step.after))
            if lacking := [commit for commit in inside if commit not in points[step.series]]:
                found[lacking[len(lacking) // 2]].append(job.series[step.series])
    return found
