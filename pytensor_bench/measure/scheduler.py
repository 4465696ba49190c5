"""Answering a plan's questions. Nothing else reads a deadline or divides the error rate."""

import contextlib
import copy
import functools
import math
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pytensor_bench.measure import effort
from pytensor_bench.measure.question import Answer, At, Observation, Question, Side
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE
from pytensor_bench.system import console

# Each has a process of up to a gigabyte. Neighbours share one, which halves the work.
_SIDES_AT_ONCE = 9
# Unless it is thorough, the core seconds that a series may take for more than it needs: so many of
# its own, and its part of so many for all.
_ALLOWANCE, _SHARED_ALLOWANCE = 5, 60
_SECONDS_BETWEEN_SAVES = 20


class Executor(Protocol):
    """Real processes, or a simulation of them."""

    def now(self) -> float: ...

    def observe(
        self,
        costs: Mapping[Question, float],
        keep: Callable[[Question, Observation], None],
        may_start: Callable[[], bool],
        title: Callable[[], str] | None,
    ) -> None:
        """Each question once, in about this order. A failure is that of a new process."""

    def line(self, commits: list[str]) -> list[At]:
        """The commits, each on the era that a search measures it on."""

    def differing(self, question: Question) -> set[str]:
        """Which of "era" and "pymc" its sides can't share."""


class Evidence(Protocol):
    def recall(self, blanks: Sequence[Answer]) -> list[Answer]:
        """All that is known of each one's question, at its threshold."""

    def keep(self, answers: Collection[Answer]) -> None: ...

    def forget(self, questions: Iterable[Question]) -> None: ...


@dataclass(frozen=True)
class Limit:
    # No observation starts after this.
    seconds: float = math.inf
    # After this, a series gets only the pairs that it needs.
    soft_seconds: float = math.inf
    # Whether each series gets all the pairs that it wants, however dear.
    is_thorough: bool = False

    @classmethod
    def of(cls, budget: float | None, threshold: float | None) -> "Limit":
        """Whoever gives a budget or a threshold wants it used."""
        return cls(budget or math.inf, is_thorough=bool(budget or threshold))


class Scheduler:
    def __init__(
        self, executor: Executor, evidence: Evidence, limit: Limit, shards: int = 1
    ) -> None:
        """The time counts from now. `shards` machines share the error rate."""
        self.executor, self.evidence, self._shards = executor, evidence, shards
        self.is_thorough, self._asked = limit.is_thorough, 0
        self._deadline = executor.now() + limit.seconds
        self._soft_deadline = executor.now() + limit.soft_seconds

    def seconds_left(self) -> float:
        return self._deadline - self.executor.now()

    def has_time(self) -> bool:
        return self.seconds_left() > 0

    @contextlib.contextmanager
    def share(self, part: float) -> Iterator[None]:
        """The block may take this part of the time that is left."""
        whole = self._deadline
        self._deadline = min(whole, self.executor.now() + part * self.seconds_left())
        try:
            yield
        finally:
            self._deadline = whole

    def apart(self, evidence: Evidence) -> "Scheduler":
        """One with the same deadline, for another report."""
        other = copy.copy(self)
        other.evidence, other._asked = evidence, 0
        return other

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        """Return, in their order, once each has met its goal or the time is up."""
        judged = sum(each.base is not None and not each.series.skip for each in questions)
        self._asked += judged
        error_rate = REPORT_ERROR_RATE / self._shards / max(1, self._asked)
        answers = {each: each.blank(error_rate) for each in questions}
        allowance = math.inf if self.is_thorough else _ALLOWANCE + _SHARED_ALLOWANCE / (judged or 1)
        batches, left = _batches(answers), len(answers)
        for batch in batches:
            # Recalling may have to install the batch's revisions.
            if batch is batches[0] or self.has_time():
                recalled = self.evidence.recall([answers[each] for each in batch])
                answers.update(zip(batch, recalled, strict=True))
                with self.share(len(batch) / left):
                    self._settle(recalled, allowance)
            left -= len(batch)
        return [answers[each] for each in questions]

    def _settle(self, answers: list[Answer], allowance: float) -> None:
        by_question = {each.question: each for each in answers}
        # What is recalled from one place may be missing in another.
        unsaved = {each: None for each in answers if each.pairs.log_ratios}
        lock, saved_at = threading.Lock(), self.executor.now()

        def save() -> None:
            nonlocal saved_at
            self.evidence.keep(list(unsaved))
            unsaved.clear()
            saved_at = self.executor.now()

        def keep(question: Question, observation: Observation) -> None:
            with lock:
                by_question[question].add(observation)
                unsaved[by_question[question]] = None
                if self.executor.now() - saved_at > _SECONDS_BETWEEN_SAVES:
                    save()

        if unsaved:
            known = sum(len(each.pairs.log_ratios) for each in unsaved)
            console.note(f"Going on from {known:,} pairs that are measured already")
        rounds, waiting = 0, answers
        try:
            while self.has_time() and (
                waiting := [a for a in waiting if self._goes_on(a, allowance)]
            ):
                chosen, rounds = effort.next_round(waiting, self.seconds_left()), rounds + 1
                title = functools.cache(functools.partial(self._title, rounds, chosen, allowance))
                costs = {each.question: effort.seconds_of(each) for each in chosen}
                self.executor.observe(costs, keep, self.has_time, title if answers[1:] else None)
        finally:
            with lock:
                save()

    def _goes_on(self, answer: Answer, allowance: float) -> bool:
        goal, is_late = answer.question.goal, self.executor.now() > self._soft_deadline
        # By the last pair, since the first also compiles.
        cost = answer.last.core_seconds * len(answer.pairs.log_ratios)
        return answer.is_open(goal.needs if is_late or cost >= allowance else goal.wants)

    def _title(self, number: int, chosen: list[Answer], allowance: float) -> str:
        if all(each.question.base is None for each in chosen):
            return "Taking raw values"
        title = f"Round {number} of pairs"
        if any(len(each.observations) < 2 for each in chosen):
            # Until then, their times have compiling in them.
            return title
        needed = effort.seconds_to_finish(chosen, lambda each: self._goes_on(each, allowance))
        return f"{title}, about {console.duration(min(needed, self.seconds_left()))} left in all"


def _batches(questions: Iterable[Question]) -> list[list[Question]]:
    batches: list[list[Question]] = []
    needed: set[Side | None] = set()
    for question in questions:
        own = {question.base, question.head} - {None}
        if not batches or len(needed | own) > _SIDES_AT_ONCE:
            batches.append([])
            needed = set()
        batches[-1].append(question)
        needed |= own
    return batches
