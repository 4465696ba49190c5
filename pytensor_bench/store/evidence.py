"""A history's stored results as a scheduler's evidence."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pytensor_bench.measure.question import Answer, At, Observation, Question
from pytensor_bench.measure.scheduler import Evidence
from pytensor_bench.model.series import OK, Series
from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.store.records import Record
from pytensor_bench.store.result_store import ResultStore

# Stores the heads of some observations as the raw values, or the failures, of a commit.
KeepValues = Callable[[str, Mapping[Series, Observation]], None]


@dataclass(frozen=True)
class Results:
    """Pairs are stored with the later commit. Only this machine's can be added to."""

    store: ResultStore
    # The name and the hardware of the machine that measures.
    machine: Mapping[str, str]
    keep_values: KeepValues
    # It also has what other commands have measured, and the pairs that have an aim.
    journal: Evidence

    def recall(self, blanks: Sequence[Answer]) -> list[Answer]:
        own, found = self._own(), self.journal.recall(blanks)
        for answer in found:
            if not (ends := _ends(answer.question)) or ends[1] not in own:
                continue
            if stored := _stored(own[ends[1]], ends[0], answer.question.series):
                if answer.pairs.log_ratios[: len(stored.log_ratios)] != stored.log_ratios:
                    answer.pairs, answer.observations = stored.at(answer.pairs.threshold), []
            elif ends[0] in own and not answer.pairs.log_ratios:
                answer.pairs = _with_raw_counts(answer, own[ends[0]], own[ends[1]])
        return found

    def keep(self, answers: Collection[Answer]) -> None:
        self.journal.keep(answers)
        values: dict[str, dict[Series, Observation]] = defaultdict(dict)
        paired = defaultdict(list)
        for answer in answers:
            question, ends = answer.question, _ends(answer.question)
            is_value = _broke(answer) if ends else answer.observations and not question.base
            if is_value and isinstance(question.head, At):
                values[question.head.commit][question.series] = answer.last
            if ends and answer.pairs.log_ratios:
                paired[ends[1]].append((ends[0], question.series, answer.pairs))
        for commit, observed in values.items():
            self.keep_values(commit, observed)
        records = {each.commit: each for each in self.store.records()} if paired else {}
        for commit in paired.keys() & records:
            record = self.store.record_on(self.machine, records[commit])
            with self.store.editing(record) as notes:
                for base, series, pairs in paired[commit]:
                    lowest = min(
                        pairs.threshold, (_stored(record, base, series) or pairs).threshold
                    )
                    notes.add_pairs(base, series.name, pairs.at(lowest))

    def forget(self, questions: Iterable[Question]) -> None:
        self.journal.forget(questions)

    def _own(self) -> dict[str, Record]:
        name = self.machine["machine"]
        return {each.commit: each for each in self.store.records() if each.machine == name}


def _ends(question: Question) -> tuple[str, str] | None:
    """Its commits, if its pairs belong in the results."""
    base, head = question.base, question.head
    if isinstance(base, At) and isinstance(head, At) and not question.aim:
        return base.commit, head.commit
    return None


def _stored(head: Record, base: str, series: Series) -> Pairs | None:
    pairs = head.notes.pairs.get(base, {}).get(series.name)
    return pairs if pairs and pairs.version == series.version and pairs.log_ratios else None


def _broke(answer: Answer) -> bool:
    """Whether the head alone has failed. If the base has too, the machine is the likelier cause."""
    base, head = answer.last.base, answer.last.head
    return base.outcome == OK and head.outcome.status in ("broken", "skipped") and head.is_own


def _with_raw_counts(answer: Answer, base: Record, head: Record) -> Pairs:
    """The machine's load does not move a count, so the stored ones are a pair already."""
    pairs, series = answer.pairs, answer.question.series
    readings = (each.readings.get(series.name) for each in (base, head))
    counts = [each.value for each in readings if each and each.version == series.version]
    if pairs.spread is None or base.notes.era != head.notes.era or not (counts[1:] and all(counts)):
        return pairs
    before, after = (math.log(each or 1) for each in counts)
    return replace(pairs, log_ratios=[round(after - before, 5)])
