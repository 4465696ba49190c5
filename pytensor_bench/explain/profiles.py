"""Profiles by function: adding them up, and unrolling them into the stacks of a flame graph."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

# A frame narrower than this share of the whole can't be seen.
_NARROWEST = 0.003
_DEEPEST = 40


@dataclass
class Function:
    """The figures are for one call of the benchmark."""

    file: str
    calls: float = 0.0
    own: float = 0.0
    total: float = 0.0
    callees: Counter[str] = field(default_factory=Counter)


Profile = dict[str, Function]


@dataclass(frozen=True)
class Frame:
    name: str
    seconds: float
    children: list["Frame"]


def combined(rounds: Iterable[Mapping[str, Any]], seconds: float) -> Profile:
    """The mean of the rounds, without our own loop, scaled to the time of an unprofiled call."""
    rounds = list(rounds)
    profile: Profile = {}
    for functions in rounds:
        for name, figures in functions.items():
            if figures["file"] not in ("benchmarks", "timeit.py") and not _is_our_loop(name):
                entry = profile.setdefault(name, Function(figures["file"]))
                entry.calls += figures["calls"] / len(rounds)
                entry.own += figures["own"]
                entry.total += figures["total"]
                entry.callees.update(figures["callees"])
    scale = seconds / (sum(entry.own for entry in profile.values()) or 1)
    for entry in profile.values():
        entry.own *= scale
        entry.total *= scale
        for callee in entry.callees:
            entry.callees[callee] *= scale  # type: ignore[assignment]
    return profile


def stacks(profile: Profile) -> Frame:
    """cProfile keeps callers and not stacks, so a function's callees share its time alike."""
    called: Counter[str] = Counter()
    for name, entry in profile.items():
        called.update({callee: spent for callee, spent in entry.callees.items() if callee != name})
    whole = sum(entry.own for entry in profile.values())

    def frames(shares: Mapping[str, float], room: float, path: tuple[str, ...]) -> list[Frame]:
        kept = {
            name: seconds
            for name, seconds in sorted(shares.items())
            if name in profile and name not in path and seconds > whole * _NARROWEST
        }
        squeeze = min(1, room / (sum(kept.values()) or 1))
        return [frame(name, seconds * squeeze, path) for name, seconds in kept.items()]

    def frame(name: str, seconds: float, path: tuple[str, ...]) -> Frame:
        entry = profile[name]
        part = seconds / (entry.total or 1) if len(path) < _DEEPEST else 0
        shares = {callee: spent * part for callee, spent in entry.callees.items()}
        return Frame(name, seconds, frames(shares, seconds, (*path, name)))

    roots = {name: entry.total - called[name] for name, entry in profile.items()}
    return Frame("one call", whole, frames(roots, whole, ()))


def _is_our_loop(name: str) -> bool:
    parts = ("_lsprof", "method gc.", "time.perf_counter")
    return name == "inner" or any(part in name for part in parts)
