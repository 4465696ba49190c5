"""What `run` and `watch` ask of a history: a value at each commit, and pairs for each step."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from pytensor_bench.analysis.changes import Suspects
from pytensor_bench.analysis.timeline import Link
from pytensor_bench.measure.question import VERDICT, At, Goal, Question
from pytensor_bench.model.series import Series
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.plans.job import Job
from pytensor_bench.stats.pairs import Pairs, is_in_doubt, is_undecided, judge

# A steady time is known to a fifth of the threshold, unless that takes more pairs than this.
_PRECISION, _MOST_FOR_PRECISION = 5, 15

Wanted = Mapping[str, Sequence[Series]]


def measure(job: Job, wanted: Wanted) -> None:
    """Store a raw value, or the reason for none, of these series by commit."""
    job.scheduler.ask(
        [_question(job, s, None, commit) for commit in wanted for s in wanted[commit]]
    )


def neighbours(job: Job, commits: Collection[str], suspects: Suspects = ()) -> list[Link]:
    """Each point that has a number, after the nearest one behind it that has.

    One of the two is on these commits, or the raw values have a step between them.
    """
    timeline = job.timeline()
    return [
        (base, head)
        for name, points in timeline.points.items()
        if timeline.series[name].role != "direct"
        for head in points.values()
        if (base := head.previous_ok) and head.is_ok and not head.is_flaky
        if head.commit in commits or base.commit in commits or (name, head.commit) in suspects
        if not (job.code and head.twin)
    ]


def judge_steps(job: Job, commits: Collection[str], suspects: Suspects = ()) -> None:
    job.store.lower_thresholds(commits, job.thresholds)
    pair(job, neighbours(job, commits, suspects))


def tie_to_anchors(job: Job, commits: Collection[str]) -> None:
    """Compare each point with its anchor too. Ten slowdowns of 1% then show as one of 10%."""
    timeline, trends, links = job.timeline(), job.trends(), []
    for base, head in neighbours(job, commits):
        anchors = trends[head.series].anchors
        tied = {p for p, _ in timeline.pairs_into(head) if anchors.get(p) is anchors[head]}
        # A commit that is filled in can become the anchor of all that was tied to the old one.
        if anchors[head] in tied or not tied - {base}:
            links.append((base if anchors[head] is head else anchors[head], head))
    pair(job, links, Goal(lambda pairs: _is_imprecise(pairs) or is_undecided(pairs), is_in_doubt))


def pair(job: Job, links: Sequence[Link], goal: Goal = VERDICT) -> None:
    """The newest first. The points must be those of the job's timeline as it is now."""
    timeline, rule = job.timeline(), goal.wants if job.scheduler.is_thorough else goal.needs

    def is_waiting(link: Link) -> bool:
        """Another machine's pairs stand if they have a verdict, and can't be added to."""
        if (best := timeline.pairs_between(*link)) is None:
            return True
        return rule(best) and (
            is_undecided(best) or best == timeline.pairs_between(*link, job.machine)
        )

    waiting = sorted(filter(is_waiting, links), key=lambda x: -job.ancestry.places[x[1].commit])
    questions = [
        _question(job, job.series[head.series], At(base.commit), head.commit, goal)
        for base, head in waiting
    ]
    for (_, head), answer in zip(waiting, job.scheduler.ask(questions), strict=True):
        if not answer.runs:
            job.unpaired[head.series, head.commit] = answer.judgement.reason


def judgements(job: Job, commits: Collection[str]) -> Iterator[tuple[str, Judgement]]:
    """Of each step that ends on one of these commits."""
    timeline = job.timeline()
    for base, head in neighbours(job, commits):
        if head.commit not in commits:
            continue
        if (key := (head.series, head.commit)) in job.unpaired:
            yield head.series, Judgement(Verdict.UNMEASURED, reason=job.unpaired[key])
        elif pairs := timeline.pairs_between(base, head):
            judged = judge(pairs)
            # A search has not borne it out, so it is no alarm, and counts in the bound.
            is_dismissed = (
                judged.is_change and timeline.causes_between(base, head, judged.verdict) == []
            )
            yield (
                head.series,
                replace(judged, verdict=Verdict.UNCONFIRMED) if is_dismissed else judged,
            )
        else:
            yield head.series, Judgement(Verdict.INCONCLUSIVE)


def without_result(job: Job, wanted: Wanted) -> Iterator[tuple[str, Judgement]]:
    """Those that were not reached, or that this machine can't measure."""
    points = job.timeline().points
    for commit, chosen in wanted.items():
        for name in (each.name for each in chosen):
            if not (point := points.get(name, {}).get(commit)):
                yield name, Judgement(Verdict.INCONCLUSIVE)
            elif point.reading.outcome.status == "unmeasured":
                yield name, Judgement(Verdict.UNMEASURED, reason=point.reading.outcome.reason)


def _question(
    job: Job, series: Series, base: At | None, head: str, goal: Goal = VERDICT
) -> Question:
    """A failure is tried twice, since it is stored, and no later night may come back to it."""
    return Question(series, base, At(head), job.threshold, goal, doubts_failure=True)


def _is_imprecise(pairs: Pairs) -> bool:
    is_cheap = pairs.spread is None and 0 < len(pairs.log_ratios) < _MOST_FOR_PRECISION
    return is_cheap and pairs.estimate.standard_error > pairs.threshold / _PRECISION
