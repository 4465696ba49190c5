"""`bisect`, `asv find` and the watch's searches: from a change between two ends to its commits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from pytensor_bench.measure.question import VERDICT, Answer, Goal, Question, Rule
from pytensor_bench.measure.scheduler import Scheduler
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.series import OK, NoBuild, Outcome, Series
from pytensor_bench.model.verdict import OF_RUNNING, Judgement, Verdict
from pytensor_bench.plans import narrowing
from pytensor_bench.plans.compare import Known, Row, compare
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.code import Code, identical
from pytensor_bench.stats.pairs import Pairs, classify, is_undecided
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.units import change, count


class OutOfTimeError(BenchError):
    def __init__(self) -> None:
        super().__init__("The time is up. Run the same command again to go on from here.")


@dataclass(frozen=True)
class Bisection:
    series: Series
    # Of the two ends.
    whole: Judgement
    causes: list[Finding]
    # An end whose failure, or success, did not repeat.
    flaky: str | None = None
    # How it fails, if the cause is a breakage or a fix.
    failure: Outcome | None = None


class Bisector:
    def __init__(
        self,
        scheduler: Scheduler,
        history: History,
        commits: list[str],
        code: Code | None,
        threshold: float | None = None,
    ) -> None:
        """`commits` starts with the good one. Without `code`, every step is timed."""
        self._scheduler, self._history, self._code = scheduler, history, code
        self.line, self._threshold = scheduler.executor.line(commits), threshold
        self._last = len(self.line) - 1
        self._steps: list[tuple[int, int]] = []
        self._answers: dict[tuple[str, int, int, str], Answer] = {}

    def ends(self, chosen: Sequence[Series]) -> list[Row]:
        """Whether each series differs between the ends at all."""
        console.note(f"Pairing the ends, {self._label(0)} and {self._label(self._last)}")
        ends, running = (self.line[0], self.line[-1]), [each for each in chosen if not each.skip]
        same = identical(self._code, *ends, running) if self._code else []
        known = Known({each.name for each in same})
        rows, _ = compare(self._scheduler, chosen, ends, self._threshold, known)
        return [self._with_both_ends(row) for row in rows]

    def trace(self, series: Series, whole: Judgement, pairs: Pairs | None) -> Bisection:
        """`pairs` are the ends', if both run. A failure that does not repeat has no cause."""
        if not whole.is_change:
            return Bisection(series, whole, [])
        console.note(f"Searching {count(self._last, 'revision')} for {series.name}")
        if pairs is None or whole.verdict in OF_RUNNING:
            return self._turning_point(series, whole)
        measure, are_identical = partial(self._measure, series), partial(self._identical, series)
        finder = narrowing.Search(measure, self._steps, are_identical)
        if are_identical(0, self._last):
            console.note(
                f"warning: {series.name} changed, though its signatures are equal. That is a fault "
                "of pytensor-bench: please report it. Every step of this search is timed."
            )
            finder = narrowing.Search(measure, self._steps)
        causes = []
        for found in finder.changes(0, self._last, pairs):
            judged = found.judgement
            share = math.log(judged.ratio or 1) / math.log(whole.ratio or math.e)
            cause = self._finding(series, found.low, found.high, judged.verdict, found.kind)
            causes.append(replace(cause, ratio=judged.ratio, interval=judged.interval, share=share))
            if found.kind == "step" and (found.low, found.high) not in self._steps:
                self._steps.append((found.low, found.high))
        return Bisection(series, whole if causes else self._withdrawn(series, whole), causes)

    def pair_again(self, series: Series, wants_more: Rule) -> Pairs | None:
        """New pairs of the ends, which owe nothing to those that led here. None if one fails."""
        return self._measure(series, 0, self._last, "confirm", wants_more)

    def forget(self, series: Series) -> None:
        """So that the next search does not end where this one has."""
        asked = (each.question for each in self._answers.values())
        self._scheduler.evidence.forget(q for q in asked if q.series == series and q.aim)

    def question_of(self, series: Series, cause: Finding) -> Question:
        """The sides between which it was confirmed."""
        return self._question(series, *self._positions(cause))

    def pairs_of(self, series: Series, cause: Finding) -> Pairs | None:
        """Those that confirmed it."""
        answer = self._answers.get((series.name, *self._positions(cause), "confirm"))
        return answer.pairs if answer and cause.ratio else None

    def _with_both_ends(self, row: Row) -> Row:
        """Beside an end that does not install, the other has not been tried."""
        if not any(isinstance(each, NoBuild) for each in row.answer.outcomes):
            return row
        outcomes = (self._outcome(row.series, end) for end in (0, self._last))
        return replace(row, judgement=classify(next(outcomes), next(outcomes), row.answer.pairs))

    def _positions(self, cause: Finding) -> tuple[int, int]:
        commits = [each.commit for each in self.line]
        low = self._last - commits[::-1].index(cause.before)
        return (low - 1, low) if cause.before == cause.after else (low, commits.index(cause.after))

    def _identical(self, series: Series, low: int, high: int) -> bool:
        if not (self._code and identical(self._code, self.line[low], self.line[high], [series])):
            return False
        console.note(f"  {self._label(high)} over {self._label(low)}: identical code")
        return True

    def _withdrawn(self, series: Series, whole: Judgement) -> Judgement:
        """The ends as their second set of pairs has them."""
        again = self._answers[series.name, 0, self._last, "confirm"].judgement
        reason = f"withdrawn: the first pairs read {change(whole.ratio)}, and new ones did not"
        verdict = again.verdict if again.verdict == Verdict.UNCHANGED else Verdict.INCONCLUSIVE
        return replace(again, verdict=verdict, reason=reason)

    def _question(
        self, series: Series, low: int, high: int, aim: str = "", goal: Goal = VERDICT
    ) -> Question:
        """One crash may be a flake, and stepping around it would blur the guilty commit."""
        ends = self.line[low], self.line[high]
        return Question(series, *ends, self._threshold, goal, aim, doubts_failure=True)

    def _measure(self, series: Series, low: int, high: int, aim: str, rule: Rule) -> Pairs | None:
        [answer] = self._scheduler.ask([self._question(series, low, high, aim, Goal(rule, rule))])
        self._answers[series.name, low, high, aim] = answer
        if answer.is_open(rule):
            raise OutOfTimeError
        judged = answer.judgement
        if not answer.runs:
            console.note(f"  Stepping around {self._label(high)}: {judged.reason}")
            return None
        rest = f"about {math.ceil(math.log2(high - low))} steps left"
        console.note(
            f"  {self._label(high)} over {self._label(low)}: {change(judged.ratio)}, "
            + (judged.verdict if rule is is_undecided else rest)
        )
        return answer.pairs

    def _turning_point(self, series: Series, whole: Judgement) -> Bisection:
        outcomes: dict[int, Outcome] = {}

        def runs(position: int) -> bool:
            outcomes[position] = self._outcome(series, position)
            console.note(f"  {self._label(position)}: {outcomes[position].status}")
            return outcomes[position] == OK

        def state_at(position: int) -> str:
            if position not in outcomes:
                runs(position)
            return (
                "no build" if isinstance(outcomes[position], NoBuild) else outcomes[position].status
            )

        def mostly_runs(position: int) -> bool:
            """In two new tries of three. The last of them is what the search then goes by."""
            first = runs(position)
            return first if runs(position) == first else runs(position)

        def is_unmeasured(position: int) -> bool:
            return outcomes[position].status == "unmeasured"

        order = 1 if whole.verdict == Verdict.BROKEN else -1
        while True:
            for end, should_run in zip((0, self._last)[::order], (True, False), strict=True):
                is_odd = (state_at(end) == "ok") != should_run and mostly_runs(end) != should_run
                if is_odd or is_unmeasured(end):
                    why = (
                        "could not be measured" if is_unmeasured(end) else "fails only now and then"
                    )
                    console.note(f"{series.name} {why}, so no commit is named.")
                    return Bisection(series, whole, [], self.line[end].commit)
            low, high = narrowing.first_of_state(0, self._last, state_at)
            # A crash can depend on chance, so each side must do the same again.
            working, failing = (low, high)[::order]
            if runs(working) and not mostly_runs(failing) and not is_unmeasured(failing):
                cause = self._finding(series, low, high, whole.verdict, "step")
                cause = replace(cause, reason=outcomes[failing].reason)
                return Bisection(series, whole, [cause], failure=outcomes[failing])

    def _outcome(self, series: Series, position: int) -> Outcome:
        [answer] = self._scheduler.ask([Question(series, None, self.line[position])])
        if not answer.observations:
            raise OutOfTimeError
        return answer.last.head.outcome

    def _finding(self, series: Series, low: int, high: int, verdict: Verdict, kind: str) -> Finding:
        before, after = self.line[low].commit, self.line[high].commit
        differing = self._scheduler.executor.differing(self._question(series, low, high))
        confirmed = self._answers.get((series.name, low, high, "confirm"))
        if confirmed and confirmed.pairs.across_eras and not differing:
            # An earlier command has found that the model runs on no PyMC that both could share.
            differing = {"pymc"}
        is_step = kind == "step" and before != after and "pymc" not in differing
        # Those before a merge of GOOD's line are not in the search, and are candidates too.
        candidates = self._history.commits(f"{before}..{after}") if is_step else []
        return Finding(
            "step" if is_step else "drift" if kind == "drift" and before != after else "era",
            verdict,
            before,
            after,
            candidates,
            across_eras=bool(differing),
            series=series.name,
        )

    def _label(self, position: int) -> str:
        commit, era = self.line[position]
        is_twice = sum(other.commit == commit for other in self.line) > 1
        return self._history.label(commit) + (f" on {era.name}" if is_twice and era else "")
