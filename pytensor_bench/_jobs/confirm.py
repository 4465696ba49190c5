"""Pairing stored revisions, which gives the steady series and turns suspicions into verdicts."""

import functools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from pytensor_bench._analysis import changes
from pytensor_bench._analysis.changes import Suspects
from pytensor_bench._analysis.timeline import Point, Timeline
from pytensor_bench._measure import catalogue, pairing, side_by_side
from pytensor_bench._measure.pairing import Budget, Comparison
from pytensor_bench._measure.target import Sources, Target
from pytensor_bench._model.series import Series
from pytensor_bench._stats import standings
from pytensor_bench._stats.pairs import REPORT_ERROR_RATE, Pairs, is_undecided
from pytensor_bench._stats.unfinished import looks_like_change
from pytensor_bench._system import console
from pytensor_bench._system.errors import UnavailableError, UnbuildableError
from pytensor_bench._system.units import count
from pytensor_bench.environments.installs import common_era, ensure_install

# Each has a process of up to a gigabyte. Neighbours share one, which halves the work.
_REVISIONS_AT_ONCE = 9
# A steady point is known to a fifth of the threshold, unless that takes more pairs than this.
_PRECISION, _MOST_FOR_PRECISION = 5, 15

_Link = tuple[Point, Point]


@dataclass
class Confirmer:
    """It stores pairs in each head's record. What the deadline cuts off is taken up next time."""

    timeline: Timeline
    sources: Sources
    chosen: Sequence[Series]
    # The commits whose links are wanted.
    commits: Collection[str]
    deadline: float
    threshold: float | None = None
    # Into how many shares the report's error rate has been split among machines.
    shards: int = 1
    _known_targets: dict[tuple[str, str], tuple[Target, ...] | None] = field(default_factory=dict)

    def judge_steps(self, suspects: Suspects = ()) -> None:
        """Each point against the one behind it."""
        links = [
            (base, point)
            for point in self._points()
            if (base := point.previous_ok)
            and (self.is_wanted(base, point) or (point.series, point.commit) in suspects)
        ]
        self._pair(links, is_undecided)

    def tie_to_anchors(self) -> None:
        """Each point against the first of its flat stretch, so that errors can't add up.

        Slowdowns that are each too small to confirm do add up there.
        """
        found = changes.courses(self.timeline)
        links = [
            (base if anchor is point else anchor, point)
            for point in self._points()
            if (base := point.previous_ok)
            and self.is_wanted(base, point)
            and (anchor := found[point.series].anchors[point])
        ]
        self._pair(links, lambda pairs: is_undecided(pairs) or _is_imprecise(pairs))

    def place_beside_direct_code(self) -> None:
        """Once for each workload. The steady series then says how the gap has moved."""
        newest = {point.series: point for point in self._points() if point.commit in self.commits}
        wanted = defaultdict(list)
        for series in self.chosen:
            points = self.timeline.points.get(series.name, {}).values()
            is_placed = any(series.name in point.record.notes.standings for point in points)
            if series.role == "backend" and series.name in newest and not is_placed:
                wanted[newest[series.name].commit, series.workload].append(series)
        for (commit, workload), members in wanted.items():
            if time.monotonic() > self.deadline:
                return
            target = Target(ensure_install(self.timeline.history.revision(commit)), self.sources)
            rows = catalogue.with_direct(target, members)
            if len(rows) == len(members):
                continue
            console.note(f"Timing {workload} beside its direct implementations")
            timings, _ = side_by_side.measure(target, rows)
            record = newest[members[0].name].record
            for row in standings.rank(timings)[0].rows:
                if row.seconds:
                    record.notes.standings[row.series.name] = row.seconds
            record.save_notes()

    def _pursue(self, suspects: Suspects) -> None:
        """Go on past the deadline with each step, for as long as it looks like a change."""

        def wants_more(pairs: Pairs) -> bool:
            return is_undecided(pairs) and (not pairs.log_ratios or looks_like_change(pairs))

        found = changes.worst_first(changes.courses(self.timeline, suspects))
        links = [(c.base, c.head) for c in found if c._is_open and c.head.commit in self.commits]
        replace(self, deadline=math.inf)._pair(links, wants_more)

    def _points(self) -> Iterator[Point]:
        for series in self.chosen:
            if series.role != "direct":
                points = self.timeline.points.get(series.name, {}).values()
                yield from (point for point in points if point.is_ok)

    def is_wanted(self, base: Point, head: Point) -> bool:
        return head.commit in self.commits or base.commit in self.commits

    def _pair(self, links: list[_Link], wants_more: Callable[[Pairs], bool]) -> None:
        stored = ((link, self.timeline.pairs_between(*link)) for link in links)
        waiting = [link for link, pairs in stored if not pairs or wants_more(pairs)]
        error_rate = REPORT_ERROR_RATE / self.shards / max(1, len(waiting))
        batches = self._batches(waiting)
        for done, batch in enumerate(batches):
            share = len(batch) / sum(map(len, batches[done:]))
            seconds = (self.deadline - time.monotonic()) * share
            if seconds <= 0:
                break
            comparisons = [
                q for link in batch if (q := self._comparison(link, error_rate, wants_more))
            ]
            labels = dict.fromkeys(side.label for q in comparisons for side in (q.base, q.head))
            console.note(f"Pairing {count(len(comparisons), 'step')} on {', '.join(labels)}")
            save = functools.partial(self._save, {head.commit for _, head in batch})
            pairing.settle(comparisons, Budget(seconds, tries_all=False), save)
            save()
            if any(comparison.is_open for comparison in comparisons):
                console.note("The time for these pairs is up. The same command goes on with them.")

    def _save(self, commits: set[str]) -> None:
        for commit in commits:
            for record in self.timeline.records[commit]:
                record.save_notes()

    def _batches(self, links: list[_Link]) -> list[list[_Link]]:
        """The newest first."""
        by_head = defaultdict(list)
        for link in links:
            by_head[link[1].commit].append(link)
        batches: list[list[_Link]] = []
        commits: set[str] = set()
        for commit in filter(by_head.get, reversed(self.timeline.commits)):
            own = {point.commit for link in by_head[commit] for point in link}
            if not batches or len(commits | own) > _REVISIONS_AT_ONCE:
                batches.append([])
                commits = set()
            batches[-1] += by_head[commit]
            commits |= own
        return batches

    def _comparison(
        self, link: _Link, error_rate: float, wants_more: Callable[[Pairs], bool]
    ) -> Comparison | None:
        base, head = link
        targets = self._targets(base.commit, head.commit)
        if targets is None:
            return None
        series = next(series for series in self.chosen if series.name == head.series)
        pairs = self.timeline.pairs_between(base, head)
        if pairs is None:
            across_eras = targets[0].install.stack.era != targets[1].install.stack.era
            across_eras |= series.layer is not None and _is_pip_torch(base) != _is_pip_torch(head)
            pairs = pairing.new_pairs(series, error_rate, across_eras, self.threshold)
            # Counts have no weather in them, so the stored ones are a pair already.
            is_same_stack = base.record.notes.era == head.record.notes.era
            if pairs.spread is not None and is_same_stack and (raw := head.raw_ratio(base)):
                pairs.log_ratios.append(round(math.log(raw), 5))
            head.record.notes.pairs.setdefault(base.commit, {})[series.name] = pairs
        return Comparison(series, targets[0], targets[1], pairs, wants_more)

    def _targets(self, base: str, head: str) -> tuple[Target, ...] | None:
        known = self._known_targets
        if (base, head) not in known:
            history = self.timeline.history
            try:
                revisions = history.revision(base), history.revision(head)
                era = common_era(*revisions)
                known[base, head] = tuple(
                    Target(ensure_install(each, era), self.sources) for each in revisions
                )
            except (UnavailableError, UnbuildableError) as error:
                console.note(f"warning: {history.label(head)} can't be paired. {error}")
                known[base, head] = None
        return known[base, head]


def _is_imprecise(pairs: Pairs) -> bool:
    is_cheap = pairs.spread is None and len(pairs.log_ratios) < _MOST_FOR_PRECISION
    return is_cheap and pairs.estimate.standard_error > pairs.threshold / _PRECISION


def _is_pip_torch(point: Point) -> bool:
    """conda-forge's is another build, which may differ in speed by itself."""
    return point.record.notes.versions.get("torch", "").endswith("+cpu")
