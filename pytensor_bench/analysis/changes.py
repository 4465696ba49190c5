"""One series along the history: its level at each point, and the steps between its points."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pytensor_bench.analysis import recovery, steady
from pytensor_bench.analysis.steady import Level
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.stats.estimates import Estimate
from pytensor_bench.stats.pairs import Pairs, judge, looks_like_change

# asv's detector needs more points than this. Until then, a raw move of this size is suspected.
_FEW_POINTS, _SUSPICIOUS = 6, math.log(1.10)
_NO_CHANGE = Estimate(0.0, 0.0, None)
# A series and a commit, at which asv's detector sees a step in the raw values.
Suspects = Collection[tuple[str, str]]


@dataclass
class Trend:
    levels: dict[Point, Level] = field(default_factory=dict)
    # For each point, the first one since the last confirmed change or change of era.
    anchors: dict[Point, Point] = field(default_factory=dict)
    # Their ends are measured commits. `blame` narrows them to the guilty ones.
    steps: list[Finding] = field(default_factory=list)


def trends(timeline: Timeline, suspects: Suspects = ()) -> dict[str, Trend]:
    """Direct implementations hold no PyTensor, so they have none."""
    names = (name for name in timeline.points if timeline.series[name].role != "direct")
    return {name: _trend(timeline, name, suspects) for name in names}


def worst_first(found: Mapping[str, Trend]) -> list[Finding]:
    return sorted((s for each in found.values() for s in each.steps), key=lambda s: s.badness)


def too_early(timeline: Timeline, series: str) -> list[Point]:
    """The points before a test first runs. Their commits may lack what it uses."""
    if timeline.series[series].role != "test":
        return []
    points = list(timeline.points[series].values())
    return points[: next((place for place, each in enumerate(points) if each.is_ok), 0)]


def _trend(timeline: Timeline, series: str, suspects: Suspects) -> Trend:
    trend, points = Trend(), timeline.points[series].values()
    before_it_existed = too_early(timeline, series)
    for point in points:
        if point.is_telling and point.previous and point.previous.is_ok != point.is_ok:
            verdict = Verdict.FIXED if point.is_ok else Verdict.BROKEN
            if point.previous not in before_it_existed:
                trend.steps.append(_step(timeline, point.previous, point, verdict))
        if point.is_ok and not point.is_flaky:
            is_suspect = (series, point.commit) in suspects
            if len(points) < _FEW_POINTS and point.previous_ok:
                is_suspect |= abs(math.log(point.raw_ratio(point.previous_ok) or 1)) >= _SUSPICIOUS
            _advance(trend, timeline, point, is_suspect)
    trend.steps = recovery.with_undone(trend.steps, timeline.ancestry)
    return trend


def _advance(trend: Trend, timeline: Timeline, point: Point, is_suspect: bool) -> None:
    links = [
        (base, pairs, pairs.estimate)
        for base, pairs in timeline.pairs_into(point)
        if pairs.log_ratios and base in trend.levels
    ]
    starts = ((trend.levels[base], estimate) for base, _, estimate in links)
    trend.levels[point], trend.anchors[point] = steady.level_of(point, starts), point
    near = point.previous_ok
    if near is None:
        return
    steps = [
        _step(timeline, base, point, judged.verdict, pairs)
        for base, pairs, estimate in links
        # Pairs that reach back over a change say nothing new.
        if trend.anchors[base] is trend.anchors[near]
        # Nearly all are far from the threshold, and judging them would take most of the time.
        and abs(estimate.centre) > pairs.threshold / 2
        and (judged := judge(pairs)).is_change
    ]
    if confirmed := [step for step in steps if step.verdict != Verdict.UNCONFIRMED]:
        trend.steps.append(min(confirmed, key=lambda step: step.before != near.commit))
        return
    if point.twin:
        # Pairs have the last word, but short of a verdict they only add noise to identical code.
        trend.levels[point] = steady.level_of(point, [(trend.levels[near], _NO_CHANGE)])
        trend.anchors[point] = trend.anchors[near]
        return
    if near.record.notes.era == point.record.notes.era:
        trend.anchors[point] = trend.anchors[near]
    # A search has dismissed these. The anchor stays, so the next night's pairs try again.
    for step in (step for step in steps if step.kind == "drift"):
        trend.steps = [
            s for s in trend.steps if (s.verdict, s.before) != (step.verdict, step.before)
        ]
        trend.steps.append(step)
    own = timeline.pairs_between(near, point)
    if own is None or not own.log_ratios:
        if is_suspect:
            trend.steps.append(_step(timeline, near, point, Verdict.UNCONFIRMED))
    elif looks_like_change(own):
        trend.steps.append(_step(timeline, near, point, Verdict.UNCONFIRMED, own))


def _step(
    timeline: Timeline, base: Point, head: Point, verdict: Verdict, pairs: Pairs | None = None
) -> Finding:
    judged, direction = judge(pairs) if pairs else None, verdict
    if pairs:
        direction = Verdict.SLOWER if pairs.estimate.centre > 0 else Verdict.FASTER
    causes = timeline.causes_between(base, head, direction)
    eras_differ = base.record.notes.era != head.record.notes.era
    return Finding(
        # Where there are points in between, none of them shows it alone.
        "drift" if pairs and base is not head.previous_ok else "step",
        # A search that named no cause could not repeat it.
        Verdict.UNCONFIRMED if causes == [] else verdict,
        base.commit,
        head.commit,
        ratio=judged.ratio if judged else None,
        interval=judged.interval if judged else None,
        reason=(base if head.is_ok else head).reading.outcome.reason,
        across_eras=pairs.across_eras if pairs else eras_differ,
        series=head.series,
        is_searched=causes is not None,
        raw_ratio=head.raw_ratio(base),
    )
