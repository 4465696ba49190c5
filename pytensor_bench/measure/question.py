"""What a plan asks, what one observation gives, and the answer that the observations add up to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pytensor_bench.environments.eras import Era
from pytensor_bench.measure import backends
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import OK, Outcome, Series
from pytensor_bench.model.verdict import Judgement, Verdict
from pytensor_bench.stats.estimates import median_log_ratio
from pytensor_bench.stats.pairs import (
    COUNT_THRESHOLD,
    MOST_PAIRS,
    TIME_THRESHOLD,
    Pairs,
    classify,
    is_in_doubt,
    is_undecided,
)

# The standard deviation of a pair of counts. JAX's threads add work that varies.
_COUNT_SPREAD, _COUNT_SPREAD_WITH_THREADS = 0.0015, 0.01
# With that spread, no affordable number of pairs shows a count to be within the usual threshold.
_COUNT_THRESHOLD_WITH_THREADS = 0.02
# The rest of a series' error rate is for the test of large changes, and for heavy tails.
_SHARE_OF_STUDENTS_TEST = 0.5

Rule = Callable[[Pairs], bool]


class At(NamedTuple):
    """A commit of a history."""

    commit: str
    # Without one, an era that also runs the other side, or else the commit's own.
    era: Era | None = None


Side = At | Target


@dataclass(frozen=True)
class Goal:
    """Two rules, each of which says whether a set of pairs calls for another."""

    wants: Rule
    # What is pursued whatever it costs, short of a budget.
    needs: Rule
    # How much of its share of the error rate it takes.
    risk: float = 1.0


VERDICT = Goal(is_undecided, is_in_doubt)


@dataclass(frozen=True)
class Question:
    series: Series
    # Without one, it asks for one observation of the head alone.
    base: Side | None
    head: Side
    # Without one, the series' usual threshold.
    threshold: float | None = None
    goal: Goal = VERDICT
    # Each aim has pairs of its own, so that a finding does not share the noise that led to it.
    aim: str = ""
    # Whether a failure counts only when the next observation has it too.
    doubts_failure: bool = False

    def blank(self, error_rate: float) -> "Answer":
        threshold, spread = threshold_of(self.series, self.threshold), _spread_of(self.series)
        error_rate *= _SHARE_OF_STUDENTS_TEST * self.goal.risk
        return Answer(self, Pairs(self.series.version, error_rate, False, [], threshold, spread))


@dataclass(frozen=True)
class Taken:
    """One side's part of an observation."""

    outcome: Outcome = OK
    samples: list[float] = field(default_factory=list)
    # Of the packages that its process has imported.
    versions: dict[str, str] = field(default_factory=dict)
    # Whether it ran on the revision's own dependencies, and not on some that the other side lent.
    is_own: bool = True


@dataclass(frozen=True)
class Observation:
    """One fresh process for each side."""

    base: Taken
    head: Taken
    # Its share of the time that has passed, and for how long it has held how many cores.
    seconds: float = 0.0
    core_seconds: float = 0.0
    across_eras: bool = False


@dataclass(eq=False)
class Answer:
    question: Question
    pairs: Pairs
    # The stored results keep none of these, so there may be fewer than there are pairs.
    observations: list[Observation] = field(default_factory=list)
    _has_just_failed: bool = False

    @property
    def last(self) -> Observation:
        return self.observations[-1] if self.observations else Observation(Taken(), Taken())

    @property
    def outcomes(self) -> tuple[Outcome, Outcome]:
        return self.last.base.outcome, self.last.head.outcome

    @property
    def runs(self) -> bool:
        return self.outcomes == (OK, OK)

    @property
    def judgement(self) -> Judgement:
        found = classify(*self.outcomes, self.pairs)
        if self.pairs.log_ratios and self.outcomes[0] != OK:
            reason = f"the base has run, and then failed: {self.outcomes[0].reason}"
            return replace(found, verdict=Verdict.UNMEASURED, reason=reason)
        if found.verdict == Verdict.FIXED and self.question.series.role == "test":
            # The test may use what the base does not have yet.
            reason = f"it can't run on the base: {self.outcomes[0].reason}"
            return replace(found, verdict=Verdict.NEW, reason=reason)
        return found

    def is_open(self, rule: Rule) -> bool:
        if self.question.base is None:
            return not self.observations
        # Two costs that have both vanished give no ratio.
        is_barren = len(self.observations) - len(self.pairs.log_ratios) >= MOST_PAIRS
        return self.runs and not is_barren and rule(self.pairs)

    def add(self, observation: Observation) -> None:
        statuses = observation.base.outcome.status, observation.head.outcome.status
        is_repeat, self._has_just_failed = self._has_just_failed, "broken" in statuses
        if self._has_just_failed and self.question.doubts_failure and not is_repeat:
            return
        if observation.across_eras != self.pairs.across_eras:
            # Pairs on other dependencies can't be added to.
            self.pairs = replace(self.pairs, across_eras=observation.across_eras, log_ratios=[])
            self.observations = []
        self.observations.append(observation)
        if self.runs and self.question.base is not None:
            ratio = median_log_ratio(observation.head.samples, observation.base.samples)
            found = [] if ratio is None else [round(ratio, 5)]
            self.pairs = replace(self.pairs, log_ratios=self.pairs.log_ratios + found)


def threshold_of(series: Series, given: float | None) -> float:
    if given or not series.is_counted:
        return given or TIME_THRESHOLD
    has_threads = series.library in backends.WITH_THREADS
    return _COUNT_THRESHOLD_WITH_THREADS if has_threads else COUNT_THRESHOLD


def _spread_of(series: Series) -> float | None:
    if not series.is_counted:
        return 0.0 if series.unit == "nodes" else None
    return _COUNT_SPREAD_WITH_THREADS if series.library in backends.WITH_THREADS else _COUNT_SPREAD
