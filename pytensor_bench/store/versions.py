"""When each version of a benchmark became the current one. Merging goes by this.

A version can be a digest, and a revert brings an old one back, so the text has no order.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pytensor_bench.store import formats, watch_state
from pytensor_bench.system import storage

# Takes the place of a version when a benchmark is removed or renamed.
_GONE = ""


@dataclass(frozen=True)
class Versions:
    # By benchmark and version. What an earlier release has listed has no time.
    since: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Versions":
        return formats.read(path, cls, "Restore it, or delete it.") or cls()

    def write(self, path: Path) -> None:
        storage.write_atomically(path, json.dumps(formats.stored(self), indent=1, sort_keys=True))

    def after(self, old: Mapping[str, str], new: Mapping[str, str], now: str) -> "Versions":
        """With what differs between two lists, each of which gives the benchmarks' versions."""
        changed = (name for name in {*old, *new} if old.get(name) != new.get(name))
        return self.joined(Versions({name: {new.get(name, _GONE): now} for name in changed}))

    def joined(self, other: "Versions") -> "Versions":
        since = {name: dict(times) for name, times in self.since.items()}
        for name, times in other.since.items():
            for version, time in times.items():
                since.setdefault(name, {})[version] = max(time, self.time(name, version))
        return Versions(since)

    def time(self, benchmark: str, version: str) -> str:
        return self.since.get(benchmark, {}).get(version, "")

    def is_gone(self, benchmark: str, version: str) -> bool:
        return self.time(benchmark, _GONE) > self.time(benchmark, version)

    def predecessors(self, benchmark: str) -> set[str]:
        """Those that left the list when it joined, one of which it may be under a new name."""
        joined = set(self.since.get(benchmark, {}).values())
        return {name for name in self.since if self.time(name, _GONE) in joined}

    def may_succeed(self, benchmark: str, gone: str) -> bool:
        """Whether it has joined the list, or changed, since the other one left."""
        left = self.time(gone, _GONE)
        return bool(left) and max(self.since.get(benchmark, {}).values(), default="") >= left


def by_number(version: str | None) -> str:
    """Sorts 1.10 after 1.9, for versions that have no time."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), version or "")


def file_for(results: Path) -> Path:
    return watch_state.folder_for(results) / "versions.json"
