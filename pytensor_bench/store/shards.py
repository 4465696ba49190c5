"""Sharing a selection out among machines, and noticing when a share does not come back."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytensor_bench.model.series import Series
from pytensor_bench.store import formats, watch_state
from pytensor_bench.store.records import Record
from pytensor_bench.system import limits, storage
from pytensor_bench.system.redaction import without_addresses


@dataclass(frozen=True)
class Shard:
    # From 1.
    number: int = 1
    total: int = 1

    def share_of(
        self, chosen: Sequence[Series], records: Sequence[Record], commits: Collection[str]
    ) -> list[Series]:
        """Whole workloads, the slowest first, each to the shard that has least so far.

        Every shard must come to the same split, so costs on the commits at hand are ignored.
        """
        earlier = (record for record in records if record.commit not in commits)
        costs: dict[str, float] = {}
        for record in sorted(earlier, key=lambda each: (each.notes.measured or "", each.path.name)):
            costs |= record.notes.costs
        typical = statistics.median(costs.values()) if costs else 1.0
        by_workload: dict[str, float] = defaultdict(float)
        for series in chosen:
            by_workload[series.workload] += 0 if series.skip else costs.get(series.name, typical)
        loads, own = [0.0] * self.total, set()
        for workload in sorted(by_workload, key=lambda name: (-by_workload[name], name)):
            lightest = loads.index(min(loads))
            loads[lightest] += by_workload[workload]
            if lightest == self.number - 1:
                own.add(workload)
        return [series for series in chosen if series.workload in own]


@dataclass(frozen=True)
class Manifest:
    """What one shard was to do."""

    number: int
    total: int
    # run or watch.
    command: str
    commits: list[str]
    selected: list[str]
    own: list[str]
    failure: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.number <= self.total <= limits.SHARDS:
            raise ValueError(f"there is no shard {self.number}/{self.total}")

    @classmethod
    def read(cls, results: Path) -> "Manifest | None":
        return formats.read(file_for(results), cls, "Run that shard again.")

    def write(self, results: Path) -> None:
        """A run that is not sharded removes what an earlier shard has left."""
        if self.total == 1:
            file_for(results).unlink(missing_ok=True)
        else:
            clean = replace(self, failure=self.failure and without_addresses(self.failure))
            storage.write_atomically(file_for(results), json.dumps(formats.stored(clean)))


def file_for(results: Path) -> Path:
    return watch_state.folder_for(results) / "shard.json"


def complaints(manifests: Sequence[Manifest]) -> list[str]:
    total = max(each.total for each in manifests)
    arrived = {each.number for each in manifests}
    found = [f"Shard {n}/{total} is missing." for n in range(1, total + 1) if n not in arrived]
    found += [f"Shard {m.number}/{m.total} failed: {m.failure}" for m in manifests if m.failure]
    if len({(each.total, *each.commits) for each in manifests if each.commits}) > 1:
        found.append("The shards are of different runs: give each the same revision and count.")
    covered = Counter(name for each in manifests for name in each.own)
    left_out = sorted({name for each in manifests for name in each.selected} - set(covered))
    if left_out and not found:
        found.append(f"No shard measured {left_out[0]}: start each from the same results.")
    return found
