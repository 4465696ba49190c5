"""What changed from each measured revision to the next, as far as the stored records show."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pytensor_bench.histories import git
from pytensor_bench.histories.history import History
from pytensor_bench.records import Record
from pytensor_bench.verdicts.pairs import Verdict, judge

# A raw time that moves by less is not worth pairing, unless there are few series anyway.
_SUSPICIOUS = math.log(1.10)
_FEW_SERIES = 8


@dataclass(frozen=True)
class Step:
    """One series, from the last revision behind the head on which it was measured."""

    series: str
    base: Record
    head: Record

    @property
    def raw_ratio(self) -> float | None:
        before, after = (record.readings[self.series].value for record in (self.base, self.head))
        return after / before if before and after else None

    @property
    def raw_move(self) -> float:
        return abs(math.log(self.raw_ratio or 1))


@dataclass(frozen=True)
class Change:
    step: Step
    # slower, faster, broken, fixed, or unconfirmed.
    kind: str
    verdict: Verdict | None = None
    across_eras: bool = False


def steps(history: History, records: Sequence[Record]) -> list[Step]:
    """Oldest first. The records are one machine's. Direct rows hold no PyTensor, so have none."""
    # A commit that could not be installed has no era, and says nothing about any one series.
    by_commit = {record.commit: record for record in records if record.notes.era}
    ordered = [by_commit[commit] for commit in history.in_order(set(by_commit))]
    found = []
    for position, head in enumerate(ordered):
        waiting = {name for name in _measured(head) if ".time_direct_" not in name}
        # Fixed ones, which may have come back slower than they last were.
        fixed: set[str] = set()
        for base in reversed(ordered[:position]):
            if not (waiting or fixed):
                break
            shared = {
                name
                for name in _measured(base)
                if (name in waiting or (name in fixed and _is_ok(base, name)))
                and base.readings[name].version == head.readings[name].version
            }
            if shared and git.is_ancestor(history.repo, base.commit, head.commit):
                found += [Step(name, base, head) for name in sorted(shared)]
                waiting -= shared
                fixed -= shared
                fixed |= {name for name in shared if _is_ok(head, name) and not _is_ok(base, name)}
    return found


def suspects(between_two_revisions: Collection[Step]) -> list[Step]:
    """Noise can hide a change as well as fake one, so the few that moved most always count."""
    timed = (step for step in between_two_revisions if step.raw_ratio)
    ranked = sorted(timed, key=lambda step: step.raw_move, reverse=True)
    return ranked[:_FEW_SERIES] + [s for s in ranked[_FEW_SERIES:] if s.raw_move >= _SUSPICIOUS]


def among(all_steps: Sequence[Step]) -> list[Change]:
    """The worst news first."""
    order = ["broken", "slower", "unconfirmed", "fixed", "faster"]

    def badness(change: Change) -> tuple[int, float]:
        ratio = change.verdict.ratio if change.verdict else change.step.raw_ratio
        return order.index(change.kind), -abs(math.log(ratio or 1))

    return sorted(filter(None, map(_change, all_steps)), key=badness)


def _change(step: Step) -> Change | None:
    before, after = (record.readings[step.series] for record in (step.base, step.head))
    across_eras = step.base.notes.era != step.head.notes.era
    if before.outcome.status != after.outcome.status:
        return Change(
            step, "fixed" if after.outcome.status == "ok" else "broken", None, across_eras
        )
    pairs = step.head.notes.pairs.get(step.base.commit, {}).get(step.series)
    if pairs and pairs.log_ratios and pairs.version == after.version:
        verdict = judge(pairs)
        if verdict.kind == "unchanged":
            return None
        kind = verdict.kind if verdict.is_change else "unconfirmed"
        return Change(step, kind, verdict, pairs.across_eras)
    return Change(step, "unconfirmed", None, across_eras) if step.raw_move >= _SUSPICIOUS else None


def _is_ok(record: Record, series: str) -> bool:
    return record.readings[series].outcome.status == "ok"


def _measured(record: Record) -> Iterator[str]:
    return (
        name for name, each in record.readings.items() if each.outcome.status in ("ok", "broken")
    )
