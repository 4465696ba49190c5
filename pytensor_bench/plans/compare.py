"""`compare`: one question for each series whose code may differ between two revisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pytensor_bench.measure.question import Answer, Observation, Question, Side, Taken
from pytensor_bench.measure.scheduler import Scheduler
from pytensor_bench.model.coverage import Coverage
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.stats.pairs import REPORT_ERROR_RATE


@dataclass(frozen=True)
class Known:
    """What needs no process, by series."""

    identical: Collection[str] = ()
    # Of the base and of the head.
    outcomes: Mapping[str, tuple[Outcome, Outcome]] = field(default_factory=dict)
    # The tests that the head adds or changes.
    edited: Collection[str] = ()


@dataclass(frozen=True)
class Row:
    answer: Answer
    judgement: Judgement

    @property
    def series(self) -> Series:
        return self.answer.question.series


def compare(
    scheduler: Scheduler,
    chosen: Sequence[Series],
    sides: tuple[Side, Side],
    threshold: float | None = None,
    known: Known | None = None,
) -> tuple[list[Row], Coverage]:
    known, questions = known or Known(), [Question(each, *sides, threshold) for each in chosen]
    excused = {*known.identical, *known.outcomes}
    asked = scheduler.ask([each for each in questions if each.series.name not in excused])
    answers = [*asked, *(_known(each, known) for each in questions if each.series.name in excused)]
    rows = [Row(answer, _judged(answer, known)) for answer in answers]
    named = ((row.series.name, row.judgement) for row in rows)
    return rows, Coverage.of(named, not scheduler.has_time())


def _known(question: Question, known: Known) -> Answer:
    answer = question.blank(REPORT_ERROR_RATE)
    if outcomes := known.outcomes.get(question.series.name):
        answer.add(Observation(Taken(outcomes[0]), Taken(outcomes[1])))
    return answer


def _judged(answer: Answer, known: Known) -> Judgement:
    name, found = answer.question.series.name, answer.judgement
    if answer.runs and name in known.identical:
        return Judgement(Verdict.IDENTICAL, bound=1.0, threshold=found.threshold)
    if found.verdict == Verdict.FAILING and name in known.edited:
        # Both sides run the head's copy of a test, so its failure on the base excuses nothing.
        return replace(found, verdict=Verdict.BROKEN, reason=answer.outcomes[1].reason)
    return found
