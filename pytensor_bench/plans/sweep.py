"""`run --affected`: timing a line of commits where the code changes, and narrowing what moved."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pytensor_bench.analysis.lines import Link, StoredLine, is_suspect
from pytensor_bench.measure import pairing, survey, waves
from pytensor_bench.model.series import Series
from pytensor_bench.plans.carry import Carrier
from pytensor_bench.plans.confirm import Confirmer
from pytensor_bench.plans.first_pairs import FirstPairs, Keep
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE, Pairs
from pytensor_bench.system import console
from pytensor_bench.system.units import count

# One outlying pair should not start a search.
_PAIRS_BEFORE_NARROWING = 2
_FILLED_AT_ONCE = 50


class Sweep:
    """It goes by what is stored, so the same command goes on where it was stopped."""

    def __init__(self, carrier: Carrier, keep: Keep, commits: Sequence[str]) -> None:
        job = self._job = carrier.job
        self._carrier, self._commits = carrier, commits
        self._is_large = survey.is_large(job.chosen)
        in_line = [commit for commit in commits if job.ancestry.leads_to(commit, commits[-1])]
        self._lines = survey.of(job.measurer, in_line, job.chosen)
        self._first_pairs = FirstPairs(job, carrier.measure, keep, self._new_pairs)
        self._tried: set[Link] = set()
        # Any change of code could be timed, so all of them share the error rate.
        self._changes = sum(len(line.stretches) - 1 for line in self._lines.values())
        for each in self._stored(self._lines):
            each.line.timed.update(each.with_results())

    def screen(self) -> None:
        """One pair from each stretch that is timed to the next, and one between the ends."""
        self._pair_once(list(self._lines))

    def follow_up(self, deadline: float, is_binding: bool) -> None:
        """Narrow and confirm what has moved. Half of any time that is left goes to the gaps.

        A deadline that is not binding neither cuts short the series that were surveyed, nor
        counts their time against the slow ones.
        """
        limit = deadline if is_binding else math.inf
        worst = {each.series: each.worst() for each in self._stored(self._lines)}
        slow = [s for s in worst if self._is_passed_over(s) and worst[s] < math.inf]
        started = time.monotonic()
        self._follow([series for series in worst if series not in slow], limit)
        extended = min(limit, deadline + time.monotonic() - started)
        for series in sorted(slow, key=worst.__getitem__, reverse=True):
            self._follow([series], extended)
        halfway = (time.monotonic() + deadline) / 2
        gaps = self._gaps()
        while gaps and time.monotonic() < halfway:
            are_slow = self._is_passed_over(gaps[0][0])
            taken = gaps[: 1 if are_slow else _FILLED_AT_ONCE]
            taken = [each for each in taken if self._is_passed_over(each[0]) == are_slow]
            for series, position in taken:
                self._lines[series].timed.add(position)
            self._follow(list(dict(taken)), deadline if are_slow else limit)
            gaps = self._gaps()

    def spread(self) -> None:
        """Give every commit of a stretch that is timed its value and its signature."""
        wanted: dict[str, list[Series]] = defaultdict(list)
        for series, line in self._lines.items():
            for position, stretch in enumerate(line.stretches):
                for commit in stretch:
                    wanted[commit] += [series] if position in line.timed else []
        for commit in self._commits:
            # One that is off the line, or does not install, is measured by itself.
            self._carrier(commit, wanted.get(commit, self._job.chosen), math.inf)

    def left_out(self) -> dict[str, int]:
        """For each series that has any, how many stretches have no value."""
        gaps = {s.name: len(line.stretches) - len(line.timed) for s, line in self._lines.items()}
        return {name: number for name, number in gaps.items() if number}

    def _follow(self, chosen: list[Series], deadline: float) -> None:
        confirmer = Confirmer(self._job, self._commits, deadline)
        self._narrow(chosen, confirmer)
        self._confirm(chosen, confirmer)

    def _narrow(self, chosen: list[Series], confirmer: Confirmer) -> None:
        deadline = confirmer.deadline
        while time.monotonic() < deadline:
            self._pair_once(chosen)
            confirmer.pair([s for each in self._stored(chosen) for s in each.steps()], _is_fresh)
            halved = [(each.line, each.middles()) for each in self._stored(chosen)]
            if time.monotonic() > deadline or not (moved := sum(bool(m) for _, m in halved)):
                break
            console.note(f"Narrowing down the changes of {count(moved, 'series')}")
            for line, middles in halved:
                line.timed.update(middles)

    def _confirm(self, chosen: list[Series], confirmer: Confirmer) -> None:
        seen: set[tuple[str, str, str]] = set()
        while time.monotonic() < confirmer.deadline:
            trends = self._job.trends()
            suspects = {
                (head.series, base.commit, head.commit): (base, head)
                for each in self._stored(series for series in chosen if series.name in trends)
                for base, head in each.narrowest_suspects(trends[each.series.name])
            }
            if suspects.keys() <= seen:
                return
            seen.update(suspects)
            confirmer.pair(list(suspects.values()), is_suspect)

    def _pair_once(self, chosen: list[Series]) -> None:
        """A failure leaves the stretches around it next to each other, so there may be more."""
        while links := [
            link
            for each in self._stored(chosen)
            for link in each.unpaired()
            if link not in self._tried
        ]:
            self._tried.update(links)
            console.note(f"Timing {count(len(links), 'change')} of code")
            self._first_pairs(links)

    def _gaps(self) -> list[tuple[Series, int]]:
        """The stretches that are not timed: the quick series' first, and of those the newest."""
        found = {
            (series, position): -self._job.ancestry.places[stretch[0]]
            for series, line in self._lines.items()
            for position, stretch in enumerate(line.stretches)
            if position not in line.timed
        }
        return sorted(found, key=lambda gap: (self._is_passed_over(gap[0]), found[gap]))

    def _stored(self, chosen: Iterable[Series]) -> list[StoredLine]:
        timeline = self._job.timeline()
        return [StoredLine(timeline, series, self._lines[series]) for series in chosen]

    def _is_passed_over(self, series: Series) -> bool:
        return self._is_large and survey.is_slow(series)

    def _new_pairs(self, series: Series, across_eras: bool) -> Pairs:
        error_rate = REPORT_ERROR_RATE / self._job.shards / self._changes
        pairs = pairing.new_pairs(series, error_rate, across_eras, self._job.threshold)
        if self._is_large and series.caches != "usual":
            pairs.threshold = max(pairs.threshold, waves.COMPILE_THRESHOLD)
        return pairs


def _is_fresh(pairs: Pairs) -> bool:
    return is_suspect(pairs) and len(pairs.log_ratios) < _PAIRS_BEFORE_NARROWING
