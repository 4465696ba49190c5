"""One series along the history: its steady level at each point, and its changes."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from pytensor_bench._analysis.timeline import Point, Timeline
from pytensor_bench._model.finding import Finding
from pytensor_bench._stats.pairs import TIME_THRESHOLD, Pairs, Verdict, judge

WORST_FIRST = ("broken", "slower", "unconfirmed", "fixed", "faster")
# asv's detector needs more points than this. Until then, a raw move of this size is suspected.
_FEW_POINTS, _SUSPICIOUS = 6, math.log(1.10)
# The variance that a lone pair is taken to have.
_LONE_PAIR = 0.03**2
# A series and a commit, at which asv's detector sees a step in the raw values.
Suspects = Collection[tuple[str, str]]


@dataclass(slots=True)
class Level:
    """Relative to `root`, the first point of an unbroken chain of pairs."""

    root: Point
    log: float = 0.0
    variance: float = 0.0
    # Of the last link alone.
    own_variance: float = 0.0


@dataclass(eq=False)
class Change:
    base: Point
    head: Point
    kind: str
    verdict: Verdict | None = None
    across_eras: bool = False
    # Whether there are points in between, none of which shows it alone.
    is_gradual: bool = False
    # None until it has been searched.
    causes: list[Finding] | None = None
    undone_at: Point | None = None

    @property
    def series(self) -> str:
        return self.head.series

    @property
    def ratio(self) -> float | None:
        return self.verdict.ratio if self.verdict else None

    @property
    def _is_open(self) -> bool:
        """It looks like a change, and its pairs have not settled it."""
        is_settled = self.verdict is not None and self.verdict.is_change
        return self.kind == "unconfirmed" and self.causes is None and not is_settled

    @property
    def badness(self) -> tuple[int, float]:
        ratio = self.ratio or self.head.raw_ratio(self.base) or 1
        return WORST_FIRST.index(self.kind), -abs(math.log(ratio))


@dataclass
class Course:
    levels: dict[Point, Level] = field(default_factory=dict)
    # For each point, where the stretch of unchanged code that it ends began.
    anchors: dict[Point, Point] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)


def courses(timeline: Timeline, suspects: Suspects = ()) -> dict[str, Course]:
    """Direct rows hold no PyTensor, so they have none."""
    names = (name for name in timeline.points if ".time_direct_" not in name)
    return {name: _course(timeline, name, suspects) for name in names}


def worst_first(found: dict[str, Course]) -> list[Change]:
    return sorted((c for each in found.values() for c in each.changes), key=lambda c: c.badness)


def _course(timeline: Timeline, series: str, suspects: Suspects) -> Course:
    course, points = Course(), timeline.points[series].values()
    for point in points:
        if point.is_telling and point.previous and point.previous.is_ok != point.is_ok:
            kind = "fixed" if point.is_ok else "broken"
            eras_differ = point.previous.record.notes.era != point.record.notes.era
            course.changes.append(Change(point.previous, point, kind, across_eras=eras_differ))
        if point.is_ok:
            is_suspect = (series, point.commit) in suspects
            _advance(course, timeline, point, is_suspect, has_few=len(points) < _FEW_POINTS)
    for change in course.changes:
        change.causes = timeline.causes_between(change.base, change.head)
        # The search could not repeat it.
        if change.causes == []:
            change.kind = "unconfirmed"
    _mark_undone(course)
    return course


def _advance(
    course: Course, timeline: Timeline, point: Point, is_suspect: bool, has_few: bool
) -> None:
    links = [
        (base, pairs)
        for base, pairs in timeline.pairs_into(point)
        if pairs.log_ratios and base in course.levels
    ]
    level, confirmed = Level(point), []
    for base, pairs in links:
        estimate, start = pairs.estimate, course.levels[base]
        own = estimate.standard_error**2 if estimate.freedom != 0 else _LONE_PAIR
        if level.root is point or start.variance + own < level.variance:
            level = Level(start.root, start.log + estimate.centre, start.variance + own, own)
        # Nearly all are far from the threshold, and judging them would take most of the time.
        if abs(estimate.centre) > pairs.threshold / 2 and (verdict := judge(pairs)).is_change:
            confirmed.append((base, pairs, verdict))
    course.levels[point], course.anchors[point] = level, point
    near = point.previous_ok
    if near is None:
        return
    anchor = course.anchors[near]
    # A pair that reaches back over a change says nothing new.
    confirmed = [each for each in confirmed if course.anchors[each[0]] is anchor]
    if confirmed:
        base, pairs, verdict = min(confirmed, key=lambda each: each[0] is not near)
        is_gradual = base is not near
        course.changes.append(
            Change(base, point, verdict.kind, verdict, pairs.across_eras, is_gradual)
        )
        return
    if near.record.notes.era == point.record.notes.era:
        course.anchors[point] = anchor
    step = next((pairs for base, pairs in links if base is near), None)
    has_moved = has_few and abs(math.log(point.raw_ratio(near) or 1)) >= _SUSPICIOUS
    course.changes += _doubts(near, point, step, is_suspect or has_moved)


def _doubts(base: Point, head: Point, pairs: Pairs | None, is_suspect: bool) -> Iterator[Change]:
    if pairs is None and is_suspect:
        yield Change(
            base, head, "unconfirmed", None, base.record.notes.era != head.record.notes.era
        )
    elif pairs and abs(pairs.estimate.centre) >= math.log1p(pairs.threshold):
        yield Change(base, head, "unconfirmed", judge(pairs), pairs.across_eras)


def _mark_undone(course: Course) -> None:
    """A slowdown is over once a confirmed speed-up brings the level back, and the reverse."""
    opposite = {"slower": "faster", "faster": "slower", "broken": "fixed", "fixed": "broken"}
    standing: list[Change] = []
    for later in course.changes:
        for change in standing:
            if later.kind == opposite[change.kind] and _is_back(course, change, later.head):
                change.undone_at = later.head
        standing = [change for change in standing if not change.undone_at]
        if later.kind in opposite:
            standing.append(later)


def _is_back(course: Course, change: Change, point: Point) -> bool:
    if change.ratio is None:
        return True
    before, now = course.levels[change.base], course.levels[point]
    size = math.log(change.ratio)
    remaining = (now.log - before.log) * math.copysign(1, size)
    allowed = min(abs(size) / 2, max(math.log1p(TIME_THRESHOLD), abs(size) / 5))
    return before.root is now.root and remaining < allowed
