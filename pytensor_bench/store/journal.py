"""Every pair that a workspace's commands make, kept in the cache so that none is made twice."""

import contextlib
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import Answer, Observation, Question
from pytensor_bench.measure.scheduler import Limit, Scheduler
from pytensor_bench.measure.target import Target
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.signatures.signer import setting_of
from pytensor_bench.stats.pairs import Pairs, is_undecided
from pytensor_bench.system import cache
from pytensor_bench.system.storage import write_bytes_atomically


@dataclass
class _Entry:
    pairs: Pairs
    seen: list[Observation]


class Journal:
    """It keeps no failure, which may have been of the moment, or of a shorter --timeout."""

    def __init__(self, processes: Processes, workspace: Path, is_fresh: bool = False) -> None:
        """A fresh one recalls only what it has kept itself."""
        self._processes, self._workspace, self._is_fresh = processes, workspace, is_fresh
        self._identity = functools.lru_cache(16)(_identity)
        self._written: set[Path] = set()
        self._passing: set[Path] = set()

    def recall(self, blanks: Sequence[Answer]) -> list[Answer]:
        return list(map(self._recalled, blanks))

    def keep(self, answers: Collection[Answer]) -> None:
        for answer in answers:
            if not (answer.observations and (path := self._path(answer.question))):
                continue
            if not answer.runs:
                # Or pairs that were enough by themselves would hide the failure next time.
                path.unlink(missing_ok=True)
                continue
            entry = _Entry(answer.pairs, answer.observations)
            write_bytes_atomically(path, msgspec.json.encode(entry))
            self._written.add(path)
            if _is_for_this_job(answer):
                self._passing.add(path)

    def forget(self, questions: Iterable[Question]) -> None:
        for path in filter(None, map(self._path, questions)):
            path.unlink(missing_ok=True)

    def finish(self) -> None:
        for path in self._passing:
            path.unlink(missing_ok=True)

    def _recalled(self, blank: Answer) -> Answer:
        path = self._path(blank.question)
        if path and (path in self._written or not self._is_fresh):
            with contextlib.suppress(OSError, msgspec.DecodeError):
                entry = msgspec.json.decode(path.read_bytes(), type=_Entry)
                pairs = entry.pairs.at(blank.pairs.threshold)
                if path not in self._written:
                    # This report may have more series to share its error rate among.
                    pairs.error_rate = min(pairs.error_rate, blank.pairs.error_rate)
                return Answer(blank.question, pairs, entry.seen)
        return blank

    def _path(self, question: Question) -> Path | None:
        sides = question.base and self._processes.targets(question.base, question.head)
        if not sides:
            return None
        series = question.series
        key = series.name, series.version, series.unit, question.aim, *map(self._identity, sides)
        return cache.root() / "pairs" / f"{cache.digest(str(self._workspace), *key)}.json"


@contextlib.contextmanager
def scheduled(
    processes: Processes, workspace: Path, limit: Limit, is_fresh: bool = False, shards: int = 1
) -> Iterator[Scheduler]:
    """The scheduler of one command, on real processes, with the journal as its evidence."""
    journal = Journal(processes, workspace, is_fresh)
    with processes:
        yield (scheduler := Scheduler(processes, journal, limit, shards))
        if scheduler.has_time():
            journal.finish()


def _identity(target: Target) -> str:
    return " ".join([target.install.folder.name, setting_of(target), *target.library_requirements])


def _is_for_this_job(answer: Answer) -> bool:
    """A user's file or a test can read anything. And noise may have passed by the next try."""
    series, is_open = answer.question.series, answer.judgement.verdict == Verdict.INCONCLUSIVE
    is_given_up = is_open and not is_undecided(answer.pairs)
    return bool(series.process) or series.role == "test" or is_given_up
