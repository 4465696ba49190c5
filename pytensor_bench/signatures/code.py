"""The signatures of commits, for the plans of a history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.question import At
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.model.signature import Signature
from pytensor_bench.signatures.signer import Signer


class Code(Protocol):
    def of(self, side: At, chosen: Sequence[Series]) -> dict[str, Signature]:
        """Those that can be found, by series."""


@dataclass(frozen=True)
class InstalledCode:
    processes: Processes
    signer: Signer

    def of(self, side: At, chosen: Sequence[Series]) -> dict[str, Signature]:
        target = self.processes.target(side)
        found = self.signer.of(target, chosen) if isinstance(target, Target) else {}
        return {name: each for name, each in found.items() if each.digest}


def identical(code: Code, base: At, head: At, chosen: Sequence[Series]) -> list[Series]:
    """Those that run the same code on both, and are not known to fail or to skip."""
    before, after = code.of(base, chosen), code.of(head, chosen)
    same = {name for name in before.keys() & after if before[name].digest == after[name].digest}
    return [series for series in chosen if series.name in same and after[series.name].runs]
