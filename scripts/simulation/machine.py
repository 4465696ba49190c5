"""Made-up processes: each is a little faster or slower for life, and now and then one crashes."""

import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from pytensor_bench.measure.question import Answer, At, Observation, Question, Side, Taken
from pytensor_bench.model.series import OK, NoBuild, Outcome, Series
from pytensor_bench.model.signature import Signature
from scripts.simulation.repository import Repository

# The log of one process's speed. A pair reads the difference of two.
PROCESSES: dict[str, Callable[[random.Random], float]] = {
    "quiet": lambda rng: rng.gauss(0, 0.01),
    "noisy": lambda rng: rng.gauss(0, 0.06),
    "outlying": lambda rng: rng.uniform(0, 0.33) if rng.random() < 0.05 else rng.gauss(0, 0.01),
    "bimodal": lambda rng: rng.choice([0, 0.2]) + rng.gauss(0, 0.002),
}
_CRASHED, _UNBUILDABLE = Outcome("broken", "it crashed"), NoBuild("broken", "it does not build")
# What a side takes: preparing, and then checks, warming up and turns.
_SECONDS_TO_PREPARE, _CALLS_OF_A_SIDE = 0.25, 6


class Machine:
    """An executor with a clock of its own. A series does the work that its `workload` names."""

    def __init__(
        self, repository: Repository, seed: object = 0, process: str = "quiet", flakes: float = 0
    ) -> None:
        self.repository, self.flakes = repository, flakes
        self.rng, self.process = random.Random(str(seed)), PROCESSES[process]
        self.name, self.pairs_made, self.has_flaked = "runner", 0, False
        # The seconds that have passed, those of a call on the first commit, and those of a compile.
        self.clock, self.call, self.compiling = 0.0, 1e-6, 0.0
        # For tests: these next observations flake, and these commits don't install.
        self.flaky_commits: list[str] = []
        self.unbuildable: set[str] = set()
        self._compiled: set[tuple[str, str]] = set()

    def now(self) -> float:
        return self.clock

    def observe(
        self,
        costs: Mapping[Question, float],
        keep: Callable[[Question, Observation], None],
        may_start: Callable[[], bool],
        title: Callable[[], str] | None,
    ) -> None:
        for question in filter(lambda _: may_start(), costs):
            started, series = self.clock, question.series
            base = self._taken(series, question.base) if question.base else Taken()
            head = self._taken(series, question.head)
            self.pairs_made += bool(base.samples and head.samples)
            keep(question, Observation(base, head, self.clock - started, self.clock - started))

    def line(self, commits: list[str]) -> list[At]:
        return list(map(At, commits))

    def differing(self, question: Question) -> set[str]:
        return set()

    def of(self, side: At, chosen: Sequence[Series]) -> dict[str, Signature]:
        """Signatures. Any effect changes the code, even one of 1."""
        behind, effects = self.repository.behind(side.commit), self.repository.effects
        codes = {s.name: str([c for c in behind if s.workload in effects[c]]) for s in chosen}
        found = {name: Signature({"runtime": {"call": code}}, code) for name, code in codes.items()}
        return {} if side.commit in self.unbuildable else found

    def time(self, series: Series, commit: str) -> tuple[Outcome, float]:
        """In one new process."""
        log, is_broken = self.repository.truth(series.workload, commit)
        if commit in self.flaky_commits:
            self.flaky_commits.remove(commit)
            is_broken = not is_broken
        if self.flakes and self.rng.random() < self.flakes:
            is_broken = self.has_flaked = True
        return _CRASHED if is_broken else OK, log + self.process(self.rng)

    def _taken(self, series: Series, side: Side) -> Taken:
        assert isinstance(side, At)
        if side.commit in self.unbuildable:
            return Taken(_UNBUILDABLE)
        outcome, log = self.time(series, side.commit)
        seconds, is_cold = (
            self.call * math.exp(log),
            (series.name, side.commit) not in self._compiled,
        )
        self._compiled.add((series.name, side.commit))
        self.clock += is_cold * self.compiling + _SECONDS_TO_PREPARE + _CALLS_OF_A_SIDE * seconds
        return Taken(outcome, [seconds] * (outcome == OK))


class MemoryJournal:
    def __init__(self) -> None:
        self._kept: dict[object, Answer] = {}

    def recall(self, blanks: Sequence[Answer]) -> list[Answer]:
        kept = ((each, self._kept.get(_key(each.question), each)) for each in blanks)
        return [
            Answer(blank.question, old.pairs.at(blank.pairs.threshold), list(old.observations))
            for blank, old in kept
        ]

    def keep(self, answers: Collection[Answer]) -> None:
        self.forget(each.question for each in answers)
        self._kept |= {_key(a.question): replace(a) for a in answers if a.question.base and a.runs}

    def forget(self, questions: Iterable[Question]) -> None:
        for question in questions:
            self._kept.pop(_key(question), None)


def _key(question: Question) -> object:
    return question.series, question.base, question.head, question.aim
