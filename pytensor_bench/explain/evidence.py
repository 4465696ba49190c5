"""Asking two workers all that they can say about one series."""

import contextlib
import math
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pytensor_bench.explain import profiles
from pytensor_bench.explain.profiles import Profile
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Target
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker import BrokenError
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model import signature
from pytensor_bench.model.series import Outcome, Series
from pytensor_bench.model.signature import Signature
from pytensor_bench.model.verdict import Judgement
from pytensor_bench.signatures.diff import diff
from pytensor_bench.signatures.signer import Signer, outline_of
from pytensor_bench.stats import estimates
from pytensor_bench.stats.estimates import median_log_ratio
from pytensor_bench.stats.pairs import ROW_ERROR_RATE

_PROFILED_ROUNDS = 10
_SPREAD_OF_PROCESSES = 0.03


@dataclass
class Side:
    label: str
    outcome: Outcome = field(default_factory=lambda: Outcome("ok"))
    versions: dict[str, str] = field(default_factory=dict)
    graph: list[str] = field(default_factory=list)
    ops: dict[str, int] = field(default_factory=dict)
    rewrites: dict[str, int] = field(default_factory=dict)
    source: list[str] = field(default_factory=list)
    seconds: float | None = None
    # Without PyTensor's wrapper.
    kernel_seconds: float | None = None
    op_shares: dict[str, float] = field(default_factory=dict)
    profile: Profile = field(default_factory=dict)
    allocations: float | None = None
    # What could not be asked of it, and why.
    gaps: list[str] = field(default_factory=list)
    # Of PyTensor's functions that link or run it, those whose source differs on the other side.
    implementation: dict[str, list[str]] = field(default_factory=dict)
    # How far the split into wrapper and kernel may be out.
    split_margin: float = 0.0
    # Of a series that compiles, in its unit. A rewrite's cost leaves out those that it runs.
    phases: dict[str, float] = field(default_factory=dict)
    rewrite_costs: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    series: Series
    row: Judgement
    base: Side
    head: Side
    # By aspect, the items in which the two signatures differ. None if they were not looked for.
    differs: dict[str, list[str]] | None = None
    diff: str = ""


def gather(series: Series, base: Target, head: Target, row: Judgement) -> Evidence:
    """`row` is the paired verdict. A series of counts is explained by its times."""
    is_time = series.unit == "seconds"
    if series.is_counted:
        series = catalogue.timed(head, series)
    sides = Side(base.label), Side(head.label)
    with WorkerPool(base) as base_pool, WorkerPool(head) as head_pool:
        participants = [
            Participant(c, catalogue.as_on(c.target, series)) for c in (base_pool, head_pool)
        ]
        for side, participant in zip(sides, participants, strict=True):
            with _tolerating(side, "the compiled graph"):
                vars(side).update(_ask(participant, "describe"))
        bare = [
            Participant(each.pool, each.series, True) for each in participants if series.can_unwrap
        ]
        take_turns([*participants, *bare])
        for side, participant in zip(sides, participants, strict=True):
            side.outcome, side.versions = participant.outcome, participant.pool.versions
        if series.unit == "seconds" and all(participant.samples for participant in participants):
            _times(sides, participants, bare, row.ratio if is_time else None)
            _profiles(sides, participants)
        if series.unit != "nodes" and all(participant.samples for participant in participants):
            for side, participant in zip(sides, participants, strict=True):
                with _tolerating(side, "the cost of each phase"):
                    vars(side).update(_ask(participant, "phases"))
    with ThreadPoolExecutor() as threads:
        texts = partial(Signer(is_quiet=True).texts, chosen=[series])
        before, after = (each[series.name] for each in threads.map(texts, (base, head)))
    if all(side.graph for side in sides):
        edited = signature.changed(outline_of(base), outline_of(head))
        sides[0].implementation, sides[1].implementation = _sources(edited, before, after)
    return Evidence(series, row, *sides, signature.differences(before, after), diff(before, after))


def _sources(edited: set[str], *sides: Signature) -> list[dict[str, list[str]]]:
    """Of the edited functions that both signatures hold. Rewrites show in the graph instead."""
    texts = [{**s.parts.get("generated code", {}), **s.parts.get("runtime", {})} for s in sides]
    names = sorted(name for name in edited.intersection(*texts) if "::" in name)
    titles = {name: "{2} ({0})".format(*name.partition("::")) for name in names}
    return [{titles[name]: own[name].splitlines() for name in names} for own in texts]


def _times(
    sides: tuple[Side, Side], whole: list[Participant], bare: list[Participant], ratio: float | None
) -> None:
    """The head's time follows from the verdict's ratio, which has many processes behind it."""
    own = math.exp(median_log_ratio(whole[1].samples, whole[0].samples) or 0)
    seconds = statistics.median(whole[0].samples)
    times = seconds, seconds * (ratio or own)
    for position, side in enumerate(sides):
        side.seconds = times[position]
        if bare and bare[position].samples:
            share = median_log_ratio(bare[position].samples, whole[position].samples) or 0
            side.kernel_seconds = times[position] * min(1, math.exp(share))
            side.split_margin = times[position] * _margin(bare[position], whole[position])


def _margin(bare: Participant, whole: Participant) -> float:
    """Of the kernel's share of a call: the scatter of the turns, and of one process's speed."""
    logs = [math.log(a / b) for a, b in zip(bare.samples, whole.samples, strict=True)]
    estimate = estimates.best(logs)
    relative = math.hypot(estimate.margin(ROW_ERROR_RATE), _SPREAD_OF_PROCESSES)
    return min(1, relative * math.exp(min(0, estimate.centre)))


def _profiles(sides: tuple[Side, Side], participants: list[Participant]) -> None:
    series = participants[0].series
    is_slow = series.role == "lifecycle" or series.metric != "time" or (sides[0].seconds or 0) > 0.1
    for side, participant in zip(sides, participants, strict=True):
        with _tolerating(side, "the profile"):
            rounds = [
                _ask(participant, "profile") for _ in range(1 if is_slow else _PROFILED_ROUNDS)
            ]
            side.profile = profiles.combined(rounds, side.seconds or 0)
        with _tolerating(side, "the time of each Op"):
            side.allocations = _ask(participant, "allocations")
            side.op_shares = _ask(participant, "op_shares")


def _ask(participant: Participant, request: str) -> Any:
    series = participant.series
    if series.skip:
        raise BrokenError(series.skip)
    return participant.pool.worker(series).ask(request, series.timeout, name=series.name)


@contextlib.contextmanager
def _tolerating(side: Side, part: str) -> Iterator[None]:
    try:
        yield
    except BrokenError as error:
        side.gaps.append(f"On {side.label}, {part} could not be had: {error}.")
