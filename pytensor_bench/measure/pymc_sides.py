"""One PyMC on both sides of a pair, wherever one runs on both, so that only PyTensor differs."""

import contextlib
from dataclasses import replace

from pytensor_bench.environments import pymc
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.system.errors import UnavailableError


def for_pair(series: Series, base: Target, head: Target) -> tuple[Target, Target]:
    """The sides as they are, unless the series needs PyMC and the user has left the choice."""
    sides = base, head
    if not series.needs("pymc") or any(pymc.chosen_in(s.install.stack) for s in sides):
        return sides
    own = versions(series, *sides)
    if not own or own[0] == own[1]:
        return sides
    with contextlib.suppress(UnavailableError):
        for version in pymc.between(*own):
            if not any(side.install.pymc().trouble(version) for side in sides):
                return _with(base, version), _with(head, version)
    return sides


def versions(series: Series, base: Target, head: Target) -> tuple[str, str] | None:
    """None if the series needs no PyMC, or a side has none."""
    with contextlib.suppress(UnavailableError):
        if series.needs("pymc"):
            return base.install.pymc().version(), head.install.pymc().version()
    return None


def differ(series: Series, base: Target, head: Target) -> bool:
    return len(set(versions(series, base, head) or ())) > 1


def _with(target: Target, version: str) -> Target:
    if target.install.pymc().version() == version:
        return target
    return replace(target, install=target.install.with_pymc(version))
