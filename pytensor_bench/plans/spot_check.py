"""Timing a few identical series anyway, since a wrong "identical" would hide a change for good."""

import random
from dataclasses import replace

from pytensor_bench.analysis.timeline import Link
from pytensor_bench.measure.question import VERDICT, At, Question
from pytensor_bench.model.verdict import OF_SPEED, Verdict
from pytensor_bench.plans.job import Job
from pytensor_bench.system import console
from pytensor_bench.system.units import change, count

_HOW_MANY = 3
# It is asked every night, and an alarm that is false would cost the trust in all signatures.
_GOAL = replace(VERDICT, risk=0.01)


def fault_among(job: Job, commit: str) -> str | None:
    """Pair each with the oldest commit that it is said to be identical to, and say what differs."""
    if not (job.code and (links := _sample(job, commit))):
        return None
    console.note(f"Timing {count(len(links), 'identical series')} as a check")
    questions = [
        Question(
            job.series[base.series],
            At(base.commit),
            At(commit),
            job.threshold,
            _GOAL,
            aim="check",
            doubts_failure=True,
        )
        for base, _ in links
    ]
    answers = job.scheduler.apart(job.results.journal).ask(questions)
    for (base, _), judged in zip(links, (each.judgement for each in answers), strict=True):
        if judged.verdict in (*OF_SPEED, Verdict.BROKEN):
            how = judged.reason or change(judged.ratio, judged.interval)
            return (
                f"{base.series} is {judged.verdict} ({how}) from "
                f"{job.ancestry.label(base.commit)} to {job.ancestry.label(commit)}, though its "
                "signatures are equal. That is a fault of pytensor-bench: please report it. "
                "`bisect --time-all` finds the commit."
            )
    return None


def _sample(job: Job, commit: str) -> list[Link]:
    """Another few for each commit. Those that are slow to pair are left out."""
    found = []
    for name, points in sorted(job.timeline().points.items()):
        series, base = job.series[name], points.get(commit)
        while base and base.twin:
            base = base.twin
        if base and base.commit != commit and series.role == "backend" and not series.layer:
            found.append((base, points[commit]))
    return random.Random(commit).sample(found, min(_HOW_MANY, len(found)))
