"""The real executor: it installs revisions, and observes series in fresh processes on all cores."""

import contextlib
import functools
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pytensor_bench.environments.installs import common_era, ensure_install
from pytensor_bench.measure import catalogue, commit_range, pymc_sides
from pytensor_bench.measure.lanes import Lane, Lanes
from pytensor_bench.measure.parents import Parent, Parents
from pytensor_bench.measure.question import At, Observation, Question, Side, Taken
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import OK, NoBuild, Series
from pytensor_bench.revisions.history import History
from pytensor_bench.system import cache, cores
from pytensor_bench.system.errors import UnavailableError, UnbuildableError

# Each keeps its install from being pruned.
_TARGETS_KEPT = 16

# The flag tells a revision's second process from its first, if it is on both sides.
_Seat = tuple[Target, bool]


class Processes(Parents):
    def __init__(self, history: History | None = None, sources: Sources | None = None) -> None:
        """Those two are for sides that are commits."""
        super().__init__()
        self._history, self._sources = history, sources
        self._installed = functools.lru_cache(_TARGETS_KEPT)(self._install)
        self._on_one_era = functools.cache(self._share_an_era)
        # Models that have turned out not to run on a PyMC that both sides could share.
        self._keeping_own: set[tuple[Series, Side | None, Side]] = set()

    def now(self) -> float:
        return time.monotonic()

    def line(self, commits: list[str]) -> list[At]:
        assert self._history
        return commit_range.line(self._history, commits)

    def target(self, side: Side) -> Target | NoBuild:
        return self._installed(side) if isinstance(side, At) else side

    def targets(self, base: Side, head: Side) -> tuple[Target, Target] | None:
        """On one era if one runs both. None unless both install."""
        before, after = map(self.target, self._on_one_era(base, head))
        return (
            None if isinstance(before, NoBuild) or isinstance(after, NoBuild) else (before, after)
        )

    def placed(self, question: Question) -> tuple[Target, Target] | None:
        """As its processes get them, which may be with another PyMC."""
        sides = self.targets(question.base or question.head, question.head)
        if not sides or (question.series, question.base, question.head) in self._keeping_own:
            return sides
        return pymc_sides.for_pair(question.series, *sides)

    def differing(self, question: Question) -> set[str]:
        if not (sides := self.placed(question)):
            return set()
        eras = {"era"} if sides[0].era != sides[1].era else set()
        return eras | ({"pymc"} if pymc_sides.differ(question.series, *sides) else set())

    def observe(
        self,
        costs: Mapping[Question, float],
        keep: Callable[[Question, Observation], None],
        may_start: Callable[[], bool],
        title: Callable[[], str] | None,
    ) -> None:
        """The questions of one series take turns together, and share a side's process."""
        seats: dict[Series, dict[Question, list[_Seat]]] = defaultdict(dict)
        forks: dict[Series, dict[_Seat, Parent | None]] = {}
        for question in filter(lambda _: may_start(), costs):
            if own := self._seats(question):
                seats[question.series][question] = own
            else:
                keep(question, self._without_build(question))
        # Here and not in a lane, where an interrupt would have to wait for pip.
        for series in filter(lambda _: may_start(), seats):
            forks[series] = self._parents_of(series, list(seats[series].values()))

        def work(lanes: Lanes, lane: Lane, series: Series) -> None:
            if not may_start():
                return
            started = time.monotonic()
            found = _take_turns(series, forks[series], lane)
            seconds = (time.monotonic() - started) / len(seats[series])
            cost = seconds / lanes.most_at_once, round(seconds * min(len(found), lane.cores), 3)
            for question, own in seats[series].items() if not lane.is_interrupted else ():
                if seen := self._observation(question, [found[seat] for seat in own], *cost):
                    keep(question, seen)

        for is_alone in sorted(set(map(_needs_the_install_alone, forks))):
            part = (series for series in forks if _needs_the_install_alone(series) == is_alone)
            seconds = {series: sum(map(costs.__getitem__, seats[series])) for series in part}
            lanes = Lanes(seconds, cores.for_timing(), most_lanes=1 if is_alone else None)
            with lanes.shown(title()) if title else contextlib.nullcontext():
                lanes.run(partial(work, lanes))

    def _seats(self, question: Question) -> list[_Seat]:
        if not (sides := self.placed(question)):
            return []
        base, head = sides
        return [(head, False)] if question.base is None else [(base, False), (head, head == base)]

    def _observation(
        self, question: Question, sides: list[Participant], seconds: float, core_seconds: float
    ) -> Observation | None:
        """None if it has to be made again."""
        if question.base is None:
            return Observation(Taken(), _taken(sides[0], True), seconds, core_seconds)
        unlent = self.targets(question.base, question.head)
        assert unlent
        is_lent = [side.pool.target != own for side, own in zip(sides, unlent, strict=True)]
        before, after = sides
        if before.outcome.status != after.outcome.status and is_lent[before.outcome == OK]:
            # The model may use a part of the other side's PyMC that does not run here.
            self._keeping_own.add((question.series, question.base, question.head))
            return None
        is_own = after.outcome == OK or after.pool.target == self.target(question.head)
        across_eras = unlent[0].install.stack != unlent[1].install.stack
        across_eras |= pymc_sides.differ(question.series, before.pool.target, after.pool.target)
        taken = _taken(before, True), _taken(after, is_own)
        return Observation(*taken, seconds, core_seconds, across_eras)

    def _without_build(self, question: Question) -> Observation:
        sides = self._on_one_era(question.base or question.head, question.head)
        before, after = (f if isinstance(f, NoBuild) else OK for f in map(self.target, sides))
        if question.base is None:
            return Observation(Taken(), Taken(after))
        return Observation(Taken(before), Taken(after, is_own=False))

    def _share_an_era(self, base: Side, head: Side) -> tuple[Side, Side]:
        if base == head or not (isinstance(base, At) and isinstance(head, At)):
            return base, head
        assert self._history
        with contextlib.suppress(UnbuildableError, UnavailableError):
            if not (base.era or head.era):
                era = common_era(*(self._history.revision(each.commit) for each in (base, head)))
                return At(base.commit, era), At(head.commit, era)
        return base, head

    def _install(self, side: At) -> Target | NoBuild:
        assert self._history and self._sources
        try:
            revision = self._history.revision(side.commit)
            return Target(ensure_install(revision, side.era), self._sources)
        except (UnbuildableError, UnavailableError) as error:
            cache.require_space()
            return NoBuild.of(error)

    def _parents_of(
        self, series: Series, groups: Sequence[list[_Seat]]
    ) -> dict[_Seat, Parent | None]:
        """None for all if a pair would have two, whose difference would then be in every pair."""
        seats = dict.fromkeys(seat for group in groups for seat in group)
        runs = (seat for seat in seats if not catalogue.as_on(seat[0], series).skip)
        own = seats | {seat: self.of(series, seat[0]) for seat in runs}
        return own if all(own[g[0]] and own[g[0]] is own[g[-1]] for g in groups) else seats


def _taken(participant: Participant, is_own: bool) -> Taken:
    return Taken(participant.outcome, participant.samples, dict(participant.pool.versions), is_own)


def _needs_the_install_alone(series: Series) -> bool:
    """It would also time its wait for PyTensor's lock on the revision's compiled modules."""
    may_compile = series.library is not None or series.role == "test"
    return series.is_stage and may_compile and (series.caches, series.unit) == ("usual", "seconds")


def _take_turns(
    series: Series, parents: Mapping[_Seat, Parent | None], lane: Lane
) -> dict[_Seat, Participant]:
    def attempt(forks: Mapping[_Seat, Parent | None]) -> dict[_Seat, Participant]:
        participants = {
            seat: Participant(
                lane.pool((seat, parent), partial(WorkerPool, seat[0], fork=parent)),
                catalogue.as_on(seat[0], series),
            )
            for seat, parent in forks.items()
        }
        take_turns(list(participants.values()), lane.cores)
        return participants

    if all(parents.values()):
        found = attempt(parents)
        if all(each.outcome.status in ("ok", "skipped") for each in found.values()):
            return found
    # A failure counts only in a new process, which no other series has damaged.
    found = attempt(dict.fromkeys(parents))
    is_late = any(each.failed_late for each in found.values())
    return attempt(dict.fromkeys(parents)) if is_late else found
