"""All that searches and jobs ask of real revisions. A simulation hands them a subclass."""

from collections.abc import Callable, Sequence

from pytensor_bench.environments.eras import Era
from pytensor_bench.environments.installs import common_era, ensure_install
from pytensor_bench.measure import catalogue, commit_range, pairing, side_by_side
from pytensor_bench.measure.checkpoint import Checkpoint
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.model.signature import Signature
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.signer import Signer, outline_of
from pytensor_bench.stats import standings
from pytensor_bench.system import cache, console
from pytensor_bench.system.units import count


class Measurer:
    # Without one, nothing is known to be identical.
    signer: Signer | None = None

    def __init__(self, history: History, sources: Sources, signer: Signer | None = None) -> None:
        self.history, self._sources, self.signer = history, sources, signer

    def signatures(self, target: Target, chosen: Sequence[Series]) -> dict[str, Signature]:
        """Those that can be found, by series."""
        found = self.signer.of(target, chosen) if self.signer else {}
        return {name: each for name, each in found.items() if each.digest}

    def source(self, target: Target) -> str:
        """A digest of PyTensor's code, without its comments and docstrings, and of its era."""
        return cache.digest(target.era.name, str(sorted(outline_of(target).items())))

    def identical(self, base: Target, head: Target, chosen: Sequence[Series]) -> list[Series]:
        """Those that run the same code on both, and are not known to fail or to skip."""
        before, after = self.signatures(base, chosen), self.signatures(head, chosen)
        same = {name for name in before.keys() & after if before[name].digest == after[name].digest}
        return [s for s in chosen if s.name in same and after[s.name].runs]

    def points(self, commits: list[str]) -> list[commit_range.Point]:
        return commit_range.points(self.history, commits)

    def target(self, commit: str, era: Era | None = None) -> Target:
        """The commit, installed on this era or on its own."""
        return Target(ensure_install(self.history.revision(commit), era), self._sources)

    def sides(self, base: str, head: str) -> tuple[Target, Target]:
        """Both commits, on one era if one runs both."""
        era = common_era(self.history.revision(base), self.history.revision(head))
        return self.target(base, era), self.target(head, era)

    def settle(
        self,
        comparisons: Sequence[Comparison],
        budget: Budget,
        after_each_round: Callable[[], None],
        is_quiet: bool = False,
    ) -> dict[Target, dict[str, str]]:
        """Return what each side imported."""
        return pairing.settle(comparisons, budget, after_each_round, is_quiet)

    def outcome(self, target: Target, series: Series) -> Outcome:
        """Whether the series runs, in a new process."""
        with WorkerPool(target) as pool:
            participant = Participant(pool, catalogue.as_on(target, series))
            take_turns([participant])
        return participant.outcome

    def beside_direct(self, commit: str, members: Sequence[Series]) -> dict[Series, float]:
        """The seconds of a call, for these series and their workloads' direct ones, if any."""
        target = self.target(commit)
        chosen = catalogue.with_direct(target, members)
        workloads = {series.workload for series in chosen if series.role == "direct"}
        if not workloads:
            return {}
        console.status(f"Timing {count(len(workloads), 'workload')} beside direct code")
        timings, _ = side_by_side.measure(target, [s for s in chosen if s.workload in workloads])
        rows = (row for standing in standings.rank(timings) for row in standing.rows)
        return {row.series: row.seconds for row in rows if row.seconds}

    def checkpoint(self, first: str, last: str) -> Checkpoint:
        return Checkpoint(first, last, str(self._sources))
