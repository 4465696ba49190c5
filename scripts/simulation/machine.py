"""Made-up processes: each is a little faster or slower for life, and now and then one crashes."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pytensor_bench.measure.checkpoint import Checkpoint
from pytensor_bench.measure.commit_range import Point
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.measure.pairing import Budget, Comparison
from pytensor_bench.model.series import Outcome, Series
from scripts.simulation.repository import Repository

# The log of one process's speed. A pair reads the difference of two.
PROCESSES: dict[str, Callable[[random.Random], float]] = {
    "quiet": lambda rng: rng.gauss(0, 0.01),
    "noisy": lambda rng: rng.gauss(0, 0.06),
    "outlying": lambda rng: rng.uniform(0, 0.33) if rng.random() < 0.05 else rng.gauss(0, 0.01),
    "bimodal": lambda rng: rng.choice([0, 0.2]) + rng.gauss(0, 0.002),
}
_OK, _CRASHED = Outcome("ok"), Outcome("broken", "it crashed")


class _Target(NamedTuple):
    label: str
    era: str = "the era"


class Machine(Measurer):
    """A series does the piece of work that its `workload` names."""

    def __init__(
        self, repository: Repository, seed: object = 0, process: str = "quiet", flakes: float = 0
    ) -> None:
        self.history = self.repository = repository
        self.rng, self._process, self.flakes = random.Random(str(seed)), PROCESSES[process], flakes
        self.name, self.pairs_made, self.has_flaked = "runner", 0, False
        # For tests: after this many pairs the time is up, and these next processes flake.
        self.most_pairs = math.inf
        self.flaky_commits: list[str] = []

    def time(self, series: Series, commit: str) -> tuple[Outcome, float]:
        """In one new process."""
        log, is_broken = self.repository.truth(series.workload, commit)
        if commit in self.flaky_commits:
            self.flaky_commits.remove(commit)
            is_broken = not is_broken
        if self.rng.random() < self.flakes:
            is_broken = self.has_flaked = True
        return _CRASHED if is_broken else _OK, log + self._process(self.rng)

    def points(self, commits: list[str]) -> list[Point]:
        return [Point(commit, None) for commit in commits]

    def target(self, commit: str, era: object = None) -> Any:
        return _Target(commit)

    def sides(self, base: str, head: str) -> tuple[Any, Any]:
        return self.target(base), self.target(head)

    def settle(
        self,
        comparisons: Sequence[Comparison],
        budget: Budget,
        after_each_round: Callable[[], None],
        is_quiet: bool = False,
    ) -> dict[Any, dict[str, str]]:
        for each in comparisons:
            while self.pairs_made < self.most_pairs and each.is_open:
                base, head = (self.time(each.series, s.label) for s in (each.base, each.head))
                each.outcomes = base[0], head[0]
                if each.runs_on_both:
                    each.samples.append(([math.exp(base[1])], [math.exp(head[1])]))
                    each.pairs.log_ratios.append(round(head[1] - base[1], 5))
                    self.pairs_made += 1
        return {}

    def outcome(self, target: Any, series: Series) -> Outcome:
        return self.time(series, target.label)[0]

    def beside_direct(self, commit: str, members: Sequence[Series]) -> dict[Series, float]:
        return {}

    def checkpoint(self, first: str, last: str) -> Checkpoint:
        return _Forgetful()


class _Forgetful(Checkpoint):
    def __init__(self) -> None:
        self._pairs = {}

    def discard(self) -> None:
        self._pairs.clear()
