"""What a command has shown of its series, what it has left open, and so its exit code."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from pytensor_bench.model.series import Outcome
from pytensor_bench.model.verdict import BAD, Judgement, Verdict
from pytensor_bench.system.units import first_of

# A series that could be slower than this is not judged at all.
WIDEST_BOUND = 1.25
_WITHOUT_ALARM = (
    *(Verdict.UNMEASURED, Verdict.UNCONFIRMED, Verdict.INCONCLUSIVE),
    *(Verdict.FASTER, Verdict.UNCHANGED, Verdict.IDENTICAL),
)


class Gap(StrEnum):
    """Why the lack of an alarm is not good news."""

    SUSPECT = "looks slower"
    NO_BOUND = "no bound"
    UNMEASURED = "unmeasured"
    NOTHING_RAN = "nothing ran"


_SENTENCES = {
    Gap.SUSPECT: "The pairs of {} look like a slowdown, and are not settled.",
    Gap.NO_BOUND: f"A slowdown of more than {WIDEST_BOUND - 1:.0%} is not ruled out for {{}}.",
    Gap.UNMEASURED: "{} could not be measured: {}.",
    Gap.NOTHING_RAN: "Nothing that was selected could be measured.",
}


@dataclass(frozen=True)
class Coverage:
    # By series.
    gaps: dict[str, Gap] = field(default_factory=dict)
    # The largest ratio that any series without an alarm may have, if each has a bound.
    bound: float | None = None
    # The series whose bounds are beyond their thresholds.
    wider: list[str] = field(default_factory=list)
    is_out_of_time: bool = False
    # Why the first series that is unmeasured is so.
    lack: str | None = None

    @classmethod
    def of(cls, rows: Iterable[tuple[str, Judgement]], is_out_of_time: bool = False) -> "Coverage":
        """A series has a row for each two revisions that it was to be judged on."""
        rows = list(rows)
        gaps = {name: gap for name, each in rows if (gap := _gap(each))}
        if all(each.verdict in (Verdict.SKIPPED, Verdict.FAILING) for _, each in rows):
            gaps = {name: Gap.NOTHING_RAN for name, _ in rows}
        quiet = [(name, each) for name, each in rows if each.verdict in _WITHOUT_ALARM]
        # No claim is made below the threshold.
        bounds = [max(each.bound or math.inf, 1 + each.threshold) for _, each in quiet]
        wider = (name for name, each in quiet if (each.bound or math.inf) > 1 + each.threshold)
        bound = max(bounds, default=math.inf)
        lack = next((each.reason for _, each in rows if each.verdict == Verdict.UNMEASURED), None)
        known = bound if bound < math.inf else None
        return cls(gaps, known, list(dict.fromkeys(wider)), is_out_of_time, lack)

    def without(self, name: str, reason: str) -> "Coverage":
        """With something more that could not be measured."""
        gaps = self.gaps | {name: Gap.UNMEASURED}
        return replace(self, gaps=gaps, bound=None, lack=self.lack or reason)

    def sentences(self) -> list[str]:
        by_gap = defaultdict(list)
        for name, gap in self.gaps.items():
            by_gap[gap].append(name)
        lack = (self.lack or "").removesuffix(".")
        return [_SENTENCES[gap].format(first_of(by_gap[gap]), lack) for gap in Gap if gap in by_gap]

    def complaint(self) -> str | None:
        """With what to do about it."""
        found = self.sentences()
        if self.is_out_of_time and found:
            found.append("The time is up. The same command goes on from here, or raise --budget.")
        elif set(self.gaps.values()) & {Gap.SUSPECT, Gap.NO_BOUND}:
            found.append("Use a quieter machine or a higher threshold.")
        return " ".join(found) or None


def exit_code(verdicts: Iterable[Verdict], complaint: str | None) -> int:
    """Of every command that measures. An alarm holds however much else was left open."""
    return 1 if any(each in BAD for each in verdicts) else 2 if complaint else 0


def exit_code_alone(outcomes: Iterable[Outcome]) -> int:
    """Of series on one revision."""
    statuses = {outcome.status for outcome in outcomes}
    complaint = Gap.UNMEASURED if "unmeasured" in statuses else None
    return exit_code([Verdict.BROKEN] * ("broken" in statuses), complaint)


def _gap(judged: Judgement) -> Gap | None:
    if judged.verdict == Verdict.UNMEASURED:
        return Gap.UNMEASURED
    if judged.verdict not in (Verdict.UNCONFIRMED, Verdict.INCONCLUSIVE):
        return None
    if judged.verdict == Verdict.INCONCLUSIVE and (judged.ratio or 0) >= 1 + judged.threshold:
        return Gap.SUSPECT
    is_bounded = judged.bound and judged.bound <= max(WIDEST_BOUND, 1 + judged.threshold)
    return None if is_bounded else Gap.NO_BOUND
