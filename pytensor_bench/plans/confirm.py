"""Pairing stored revisions, which gives the steady times and turns suspicions into verdicts."""

import functools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Suspects
from pytensor_bench.analysis.lines import Ends, is_suspect
from pytensor_bench.analysis.timeline import Point, Timeline
from pytensor_bench.measure import pairing
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.measure.target import Target
from pytensor_bench.plans.job import Job
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, Pairs, is_undecided
from pytensor_bench.system import console
from pytensor_bench.system.errors import UnavailableError, UnbuildableError
from pytensor_bench.system.units import count

# Each has a process of up to a gigabyte. Neighbours share one, which halves the work.
REVISIONS_AT_ONCE = 9
# A steady time is known to a fifth of the threshold, unless that takes more pairs than this.
_PRECISION, _MOST_FOR_PRECISION = 5, 15
# They share their processes, and an interruption loses them all.
_WORKLOADS_AT_ONCE = 8

_Rule = Callable[[Pairs], bool]


@dataclass(frozen=True)
class Confirmer:
    """It stores pairs with the later commit. What the deadline cuts off is taken up next time."""

    job: Job
    # Links to and from these are wanted.
    commits: Collection[str]
    deadline: float

    def judge_steps(self, suspects: Suspects = ()) -> None:
        """Compare each point with the one behind it."""
        timeline = self.job.timeline()
        links = [
            (base, head)
            for base, head in self._neighbours(timeline)
            if self._is_wanted(base, head) or (head.series, head.commit) in suspects
        ]
        self.pair(links, is_undecided)

    def tie_to_anchors(self) -> None:
        """Compare each point with its anchor too. Ten slowdowns of 1% then show as one of 10%."""
        timeline = self.job.timeline()
        trends, links = self.job.trends(), []
        for base, head in self._neighbours(timeline):
            anchors = trends[head.series].anchors
            tied = {p for p, _ in timeline.pairs_into(head) if anchors.get(p) is anchors[head]}
            # A commit that is filled in can become the anchor of all that was tied to the old one.
            if self._is_wanted(base, head) and (anchors[head] in tied or not tied - {base}):
                links.append((base if anchors[head] is head else anchors[head], head))
        self.pair(links, lambda pairs: _is_imprecise(pairs) or is_undecided(pairs))

    def pursue(self, suspects: Suspects) -> None:
        """Go on past the deadline with each step, for as long as it looks like a change."""

        def wants_more(pairs: Pairs) -> bool:
            return not pairs.log_ratios or is_suspect(pairs)

        timeline = self.job.timeline()
        steps = changes.worst_first(changes.trends(timeline, suspects))
        links = [timeline.ends(s) for s in steps if s.is_unsettled and s.after in self.commits]
        replace(self, deadline=math.inf).pair(links, wants_more)

    def place_beside_direct_code(self) -> None:
        """Once for each workload. The steady times then say how the gap has moved."""
        wanted: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
        for name, by_commit in self.job.timeline().points.items():
            series, points = self.job.series[name], by_commit.values()
            own = [point for point in points if point.is_ok and point.commit in self.commits]
            if series.role == "backend" and own and not any(point.standing for point in points):
                wanted[own[-1].commit][series.workload].append(own[-1])
        for commit, by_workload in wanted.items():
            waiting = list(by_workload.values())
            for start in range(0, len(waiting), _WORKLOADS_AT_ONCE):
                if time.monotonic() > self.deadline:
                    return
                self._place(commit, waiting[start : start + _WORKLOADS_AT_ONCE])

    def _place(self, commit: str, workloads: list[list[Point]]) -> None:
        members = [self.job.series[point.series] for points in workloads for point in points]
        seconds = self.job.measurer.beside_direct(commit, members)
        for point, *_ in workloads:
            workload = self.job.series[point.series].workload
            if own := [series for series in seconds if series.workload == workload]:
                with self.job.store.editing(point.record) as notes:
                    notes.standings |= {series.name: seconds[series] for series in own}
                    notes.standing_versions |= {series.name: series.version for series in own}

    def _is_wanted(self, base: Point, head: Point) -> bool:
        return head.commit in self.commits or base.commit in self.commits

    def _neighbours(self, timeline: Timeline) -> Iterator[Ends]:
        """Each point that has a number, after the nearest one behind it that has."""
        for name, points in timeline.points.items():
            if timeline.series[name].role != "direct":
                timed = (point for point in points.values() if point.is_ok and not point.is_flaky)
                timed = (point for point in timed if not (point.twin and self.job.measurer.signer))
                yield from ((point.previous_ok, point) for point in timed if point.previous_ok)

    def pair(self, links: list[Ends], wants_more: _Rule) -> None:
        """The points must be those of the job's timeline as it is now."""
        timeline = self.job.timeline()
        waiting = [link for link in links if self._is_waiting(timeline, link, wants_more)]
        error_rate = REPORT_ERROR_RATE / self.job.shards / max(1, len(waiting))
        batches = _batches(waiting, timeline.commits)
        for done, batch in enumerate(batches):
            share = len(batch) / sum(map(len, batches[done:]))
            seconds = (self.deadline - time.monotonic()) * share
            if seconds <= 0:
                break
            sides = functools.cache(self._sides)
            comparisons = {
                link: self._comparison(timeline, link, targets, error_rate, wants_more)
                for link in batch
                if (targets := sides(link[0].commit, link[1].commit))
            }
            self._settle(comparisons, seconds)

    def _is_waiting(self, timeline: Timeline, link: Ends, wants_more: _Rule) -> bool:
        """Another machine's pairs stand if they have a verdict, and can't be added to."""
        best = timeline.pairs_between(*link)
        if best is None or not wants_more(best):
            return best is None
        return is_undecided(best) or best is timeline.pairs_between(*link, self._machine(link[1]))

    def _machine(self, head: Point) -> str:
        return self.job.machine["machine"] if self.job.machine else head.record.machine

    def _settle(self, comparisons: dict[Ends, Comparison], seconds: float) -> None:
        asked = list(comparisons.values())
        labels = dict.fromkeys(side.label for each in asked for side in (each.base, each.head))
        console.status(f"Pairing {count(len(asked), 'step')} on {', '.join(labels)}")
        pairs = {link: each.pairs for link, each in comparisons.items()}
        save = functools.partial(store_pairs, self.job, pairs)
        self.job.measurer.settle(asked, Budget(seconds, tries_all=False), save)
        save()
        if any(each.is_open for each in asked):
            console.note("The time for these pairs is up. The same command goes on with them.")

    def _comparison(
        self,
        timeline: Timeline,
        link: Ends,
        targets: tuple[Target, Target],
        error_rate: float,
        wants_more: _Rule,
    ) -> Comparison:
        base, head = link
        series = self.job.series[head.series]
        if stored := timeline.pairs_between(base, head, self._machine(head)):
            pairs = replace(stored, log_ratios=list(stored.log_ratios))
        else:
            across_eras = targets[0].era != targets[1].era
            has_torch = "torch" in (series.layer or "")
            across_eras |= has_torch and _is_pip_torch(base) != _is_pip_torch(head)
            pairs = pairing.new_pairs(series, error_rate, across_eras, self.job.threshold)
            # The machine's load does not move a count, so the stored ones are a pair already.
            is_same_era = base.record.notes.era == head.record.notes.era
            is_own = is_same_era and head.record.machine == self._machine(head)
            if pairs.spread is not None and is_own and (raw := head.raw_ratio(base)):
                pairs.log_ratios.append(round(math.log(raw), 5))
        return Comparison(series, *targets, pairs, wants_more)

    def _sides(self, base: str, head: str) -> tuple[Target, Target] | None:
        try:
            return self.job.measurer.sides(base, head)
        except (UnavailableError, UnbuildableError) as error:
            console.note(f"warning: {self.job.ancestry.label(head)} can't be paired. {error}")
            return None


def store_pairs(job: Job, pairs: Mapping[Ends, Pairs]) -> None:
    by_file = defaultdict(list)
    for link in pairs:
        by_file[link[1].record.path].append(link)
    for links in by_file.values():
        record = links[0][1].record
        own = job.store.record_on(job.machine, record) if job.machine else record
        with job.store.editing(own) as notes:
            for base, head in links:
                notes.add_pairs(base.commit, head.series, pairs[base, head])


def _batches(links: list[Ends], commits: Sequence[str]) -> list[list[Ends]]:
    """The newest first."""
    by_head = defaultdict(list)
    for link in links:
        by_head[link[1].commit].append(link)
    batches: list[list[Ends]] = []
    needed: set[str] = set()
    for commit in filter(by_head.get, reversed(commits)):
        own = {point.commit for link in by_head[commit] for point in link}
        if not batches or len(needed | own) > REVISIONS_AT_ONCE:
            batches.append([])
            needed = set()
        batches[-1] += by_head[commit]
        needed |= own
    return batches


def _is_imprecise(pairs: Pairs) -> bool:
    is_cheap = pairs.spread is None and 0 < len(pairs.log_ratios) < _MOST_FOR_PRECISION
    return is_cheap and pairs.estimate.standard_error > pairs.threshold / _PRECISION


def _is_pip_torch(point: Point) -> bool:
    """conda-forge's is another build, which may differ in speed by itself."""
    return point.record.notes.versions.get("torch", "").endswith("+cpu")
