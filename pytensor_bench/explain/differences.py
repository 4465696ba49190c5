"""The evidence as sentences, the one that accounts for most of the change first."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pytensor_bench.explain import phases
from pytensor_bench.explain.evidence import Evidence
from pytensor_bench.explain.profiles import Function, Profile
from pytensor_bench.model.verdict import OF_SPEED
from pytensor_bench.system.units import listing, quantity, version_changes

# A smaller part of the change is within the error of a profile.
_SMALLEST_SHARE = 0.15
_MOST_NAMED = 6
_MACHINE = re.compile(r"a body run by (?P<machine>\w+) inside (?P<op>.+)")
_ABSENT = Function("")


@dataclass(frozen=True)
class Difference:
    text: str
    # The share of the change that it accounts for. A fact without a time gets a nominal one.
    weight: float


def differences(evidence: Evidence) -> list[str]:
    found = [*_failures(evidence), *_structure(evidence)]
    found += [Difference(*each) for each in phases.sentences(evidence)]
    base, head = evidence.base, evidence.head
    if evidence.row.verdict in OF_SPEED and base.seconds and head.seconds:
        change = head.seconds - base.seconds
        found += [*_wrapper_or_kernel(evidence, change), *_ops(evidence, change)]
        by_function = list(_functions(evidence, change))
        found += by_function
        if all(lead.weight < 0.5 for lead in by_function):
            found += _scattered(evidence, change)
    return [lead.text for lead in sorted(found, key=lambda lead: -lead.weight)]


def count_changes(base: Mapping[str, int], head: Mapping[str, int]) -> list[tuple[str, int, int]]:
    """Those on one side only come first."""
    rows = [(name, base.get(name, 0), head.get(name, 0)) for name in sorted({*base, *head})]
    differing = [row for row in rows if row[1] != row[2]]
    return sorted(differing, key=lambda row: (bool(row[1] and row[2]), -abs(row[2] - row[1])))


def differing_versions(evidence: Evidence) -> dict[str, str]:
    return version_changes(evidence.base.versions, evidence.head.versions)


def _failures(evidence: Evidence) -> Iterator[Difference]:
    for side in (evidence.head, evidence.base):
        if side.outcome.status != "ok":
            yield Difference(
                f"On {side.label} it is {side.outcome.status}: {side.outcome.reason}.", 9
            )


def _structure(evidence: Evidence) -> Iterator[Difference]:
    base, head = evidence.base, evidence.head
    if versions := differing_versions(evidence):
        yield Difference(f"The dependencies differ: {listing(versions)}.", 0.6)
    if not (base.graph and head.graph):
        return
    yield from _machines(evidence)
    if edited := list(head.implementation):
        # With the same graph, nothing else can have changed what runs.
        weight = 1.2 if base.graph == head.graph and len(edited) <= _MOST_NAMED else 0.3
        yield Difference(f"Functions that link or run it were edited: {_some(edited)}.", weight)
    ops = [row for row in count_changes(base.ops, head.ops) if not _MACHINE.fullmatch(row[0])]
    if ops:
        named = "; ".join(f"{name}, {a} to {b}" for name, a, b in ops[:_MOST_NAMED])
        yield Difference(f"The compiled graph differs: {named}.", 0.5)
    elif base.ops == head.ops and base.graph != head.graph:
        yield Difference("The compiled graph has the same Ops, with other settings or inputs.", 0.3)
    for side, other in ((head, base), (base, head)):
        if only := sorted(set(side.rewrites) - set(other.rewrites)):
            yield Difference(f"Rewrites that fire only on {side.label}: {_some(only)}.", 0.2)
    if base.source != head.source:
        yield Difference("The code that PyTensor generates for the backend differs.", 0.25)


def _machines(evidence: Evidence) -> Iterator[Difference]:
    """It comes first, since the new functions that a profile then shows are only its symptoms."""
    lost: dict[str, list[str]] = defaultdict(list)
    gained: dict[str, list[str]] = defaultdict(list)
    for name, before, after in count_changes(evidence.base.ops, evidence.head.ops):
        if found := _MACHINE.fullmatch(name):
            (gained if after > before else lost)[found["op"]].append(found["machine"])
    for op in lost.keys() & gained.keys():
        old, new = (" and ".join(machines[op]) for machines in (lost, gained))
        yield Difference(f"{old} became {new}: another virtual machine runs the body of {op}.", 2)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else "")


def _wrapper_or_kernel(evidence: Evidence, change: float) -> Iterator[Difference]:
    base, head = evidence.base, evidence.head
    kernel_share = 1.0
    if base.seconds and head.seconds and base.kernel_seconds and head.kernel_seconds:
        kernel = base.kernel_seconds, head.kernel_seconds
        wrapper = base.seconds - kernel[0], head.seconds - kernel[1]
        margin = math.hypot(base.split_margin, head.split_margin)
        share = (kernel[1] - kernel[0]) / change
        if abs(share - 0.5) * abs(change) > margin:
            kernel_share = share
            name, times = ("kernel", kernel) if share > 0.5 else ("wrapper", wrapper)
            # It says where to look and not what at, so it ranks below whatever does.
            yield Difference(f"Most of the change is in the {name}: {_from_to(*times)}.", 0.4)
    before, after = base.allocations, head.allocations
    if before is not None and after is not None and (after - before) * change > 0:
        size = abs(after - before) / max(before, after)
        text = (
            f"The compiled code allocates {after:,.0f} arrays a call, where it did {before:,.0f}."
        )
        yield Difference(text, min(1.0, kernel_share) * (1.1 if size > 0.2 else size))


def _ops(evidence: Evidence, change: float) -> Iterator[Difference]:
    base, head = evidence.base, evidence.head
    if not (base.kernel_seconds and head.kernel_seconds and base.op_shares and head.op_shares):
        return
    for name in {*base.op_shares, *head.op_shares}:
        before = base.op_shares.get(name, 0) * base.kernel_seconds
        after = head.op_shares.get(name, 0) * head.kernel_seconds
        if (share := (after - before) / change) >= _SMALLEST_SHARE:
            yield Difference(
                f"The Op {name} goes from {_from_to(before, after)}.", min(share, 1) * 0.45
            )


def _functions(evidence: Evidence, change: float) -> Iterator[Difference]:
    base, head = evidence.base, evidence.head
    if not (base.profile and head.profile):
        return
    slow, fast = (head, base) if change > 0 else (base, head)
    for name, entry in slow.profile.items():
        other = fast.profile.get(name, _ABSENT)
        place = f"{name} ({entry.file})" if entry.file else name
        if _is_extra(name, slow.profile, fast.profile):
            if _is_under_extra(name, slow.profile, fast.profile):
                continue
            # What it merely passes on to functions that both sides call is not its cost.
            passed_on = sum(
                spent
                for callee, spent in entry.callees.items()
                if callee in slow.profile and not _is_extra(callee, slow.profile, fast.profile)
            )
            share = (entry.total - other.total - passed_on) / abs(change)
            elsewhere = f"{_times_a_call(other.calls)}" if other.calls else "never"
            text = (
                f"{place} runs {_times_a_call(entry.calls)} on {slow.label} and {elsewhere} on "
                f"{fast.label}. It takes {quantity(entry.total)}{_through(entry, slow.profile)}."
            )
        else:
            # Unlike a number of calls, this is as noisy as the profiler, and so ranks lower.
            share = (entry.own - other.own) / abs(change) * 0.35
            before, after = (side.profile.get(name, _ABSENT).own for side in (base, head))
            text = f"{place} itself goes from {_from_to(before, after)}."
        if share >= _SMALLEST_SHARE:
            yield Difference(text, min(share, 1))


def _scattered(evidence: Evidence, change: float) -> Iterator[Difference]:
    """Many small functions can add up to what no one of them shows."""
    slow, fast = (evidence.head, evidence.base) if change > 0 else (evidence.base, evidence.head)
    by_file: Counter[str] = Counter()
    for name, entry in slow.profile.items():
        if fast.profile and entry.file and _is_extra(name, slow.profile, fast.profile):
            by_file[entry.file] += entry.own - fast.profile.get(name, _ABSENT).own  # type: ignore[assignment]
    if (share := by_file.total() / abs(change)) >= 2 * _SMALLEST_SHARE:
        files = ", ".join(file for file, _ in by_file.most_common(3))
        text = f"Functions that run more often on {slow.label} add {quantity(by_file.total())}"
        yield Difference(f"{text}, most of all in {files}.", min(share, 1))


def _is_extra(name: str, slow: Profile, fast: Profile) -> bool:
    """The numbers of calls have no noise in them."""
    return slow[name].calls > 1.2 * fast.get(name, _ABSENT).calls


def _is_under_extra(name: str, slow: Profile, fast: Profile) -> bool:
    above = sum(
        entry.callees[name]
        for caller, entry in slow.items()
        if caller != name and name in entry.callees and _is_extra(caller, slow, fast)
    )
    return above > (slow[name].total - fast.get(name, _ABSENT).total) / 2


def _through(entry: Function, profile: Profile) -> str:
    """Follow its slowest callees, which say what the time is spent on."""
    names: list[str] = []
    while entry.callees and len(names) < 3:
        name = max(entry.callees, key=entry.callees.__getitem__)
        if name in names or name not in profile or entry.callees[name] < entry.total / 5:
            break
        names.append(name)
        entry = profile[name]
    return f", much of it in {', then '.join(names)}" if names else ""


def _times_a_call(calls: float) -> str:
    return "once a call" if round(calls, 1) == 1 else f"{round(calls, 1):,g} times a call"


def _from_to(before: float, after: float) -> str:
    return f"{quantity(before)} to {quantity(after)}"
