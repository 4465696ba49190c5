"""The pairs of an unfinished search, kept so that the same search goes on from them."""

import json
from dataclasses import asdict

import msgspec

from pytensor_bench.stats.pairs import Pairs
from pytensor_bench.system import cache, console, hardware
from pytensor_bench.system.storage import write_atomically


class Checkpoint:
    def __init__(self, *identity: str) -> None:
        key = cache.digest(*identity, hardware.describe().cpu)
        self._path = cache.root() / "searches" / f"{key}.json"
        try:
            self._pairs = msgspec.convert(json.loads(self._path.read_bytes()), dict[str, Pairs])
        except (OSError, ValueError, TypeError):
            self._pairs = {}
        if count := sum(len(pairs.log_ratios) for pairs in self._pairs.values()):
            console.note(f"Going on from {count} pairs that an interrupted search has measured")

    def pairs(self, key: str, new: Pairs) -> Pairs:
        return self._pairs.setdefault(f"{key} {new.version} {new.threshold}", new)

    def save(self) -> None:
        write_atomically(self._path, json.dumps({k: asdict(v) for k, v in self._pairs.items()}))

    def discard(self) -> None:
        """A search that has ended is measured anew if it is asked for again."""
        self._path.unlink(missing_ok=True)
