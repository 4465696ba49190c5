"""`asv find`: the greatest change in one direction, which the ends of the range may not show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pytensor_bench.measure.scheduler import Scheduler
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import Hang, Series
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.plans.bisect import Bisector
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.code import Code
from pytensor_bench.stats.pairs import Pairs


@dataclass(frozen=True)
class Found:
    series: Series
    cause: Finding
    # Those that confirmed it. A failure has none.
    pairs: Pairs | None
    is_hang: bool

    @property
    def log_ratio(self) -> float:
        """As in stock asv, a call that no longer ends in time is the greatest of slowdowns."""
        if self.is_hang:
            return math.inf if self.cause.verdict == Verdict.BROKEN else -math.inf
        return math.log(self.cause.ratio or 1)


@dataclass
class Finder:
    scheduler: Scheduler
    history: History
    code: Code
    found: list[Found] = field(default_factory=list)
    # The verdict on the ends of each range that was searched.
    wholes: list[tuple[Series, Judgement]] = field(default_factory=list)

    def greatest(self, chosen: Sequence[Series], commits: list[str], sign: int) -> Found | None:
        """Of the slowdowns, or with a negative sign of the speed-ups."""
        self._search(chosen, commits)
        if not self._so_far(sign) and len(commits) > 2:
            # A change that a later one undoes leaves the ends alike.
            middle = len(commits) // 2
            self._search(chosen, commits[: middle + 1])
            self._search(chosen, commits[middle:])
        return self._so_far(sign)

    def _so_far(self, sign: int) -> Found | None:
        wanted = [each for each in self.found if sign * each.log_ratio > 0]
        return max(wanted, key=lambda each: sign * each.log_ratio, default=None)

    def _search(self, chosen: Sequence[Series], commits: list[str]) -> None:
        if len(commits) < 2:
            return
        bisector = Bisector(self.scheduler, self.history, commits, self.code)
        for row in bisector.ends(chosen):
            series, traced = row.series, bisector.trace(row.series, row.judgement, row.answer.pairs)
            for cause in traced.causes:
                pairs = bisector.pairs_of(series, cause)
                self.found.append(Found(series, cause, pairs, isinstance(traced.failure, Hang)))
                # The commits on which it runs may hold a change of speed as well.
                if cause.verdict == Verdict.BROKEN:
                    self._search([series], commits[: commits.index(cause.before) + 1])
                elif cause.verdict == Verdict.FIXED:
                    self._search([series], commits[commits.index(cause.after) :])
            self.wholes.append((series, traced.whole))
