"""A made-up history, which knows how fast each piece of work truly is on each commit."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.revisions.history import History

# What a commit does to a piece of work: it multiplies the time, or breaks or mends it.
Effect = float | str


class Repository(History):
    kind = "commits"

    def __init__(self) -> None:
        self.parents: dict[str, str | None] = {}
        self.effects: dict[str, Mapping[str, Effect]] = {}
        self.tags: set[str] = set()
        self._truth: dict[str | None, dict[str, tuple[float, bool]]] = {None: {}}
        self.tip = self.commit_on(None, {})

    def push(self, **effects: Effect) -> str:
        self.tip = self.commit_on(self.tip, effects)
        return self.tip

    def commit_on(self, parent: str | None, effects: Mapping[str, Effect]) -> str:
        commit = hashlib.sha1(str(len(self.parents)).encode()).hexdigest()
        self.parents[commit], self.effects[commit] = parent, effects
        self._truth[commit] = dict(self._truth[parent])
        for work, effect in effects.items():
            log, is_broken = self.truth(work, commit)
            if isinstance(effect, str):
                self._truth[commit][work] = log, effect == "broken"
            else:
                self._truth[commit][work] = log + math.log(effect), is_broken
        return commit

    def truth(self, work: str, commit: str) -> tuple[float, bool]:
        """The log of its time, and whether it is broken."""
        return self._truth[commit].get(work, (0.0, False))

    def behind(self, commit: str | None) -> list[str]:
        """It and its ancestors, oldest first."""
        found = []
        while commit:
            found.append(commit)
            commit = self.parents[commit]
        return found[::-1]

    def commits(self, name: str) -> list[str]:
        base, head = name.split("..")
        found = self.behind(head)
        return found[found.index(base) + 1 :]

    def merge_base(self, one: str, other: str) -> str:
        shared = set(self.behind(one))
        return [commit for commit in self.behind(other) if commit in shared][-1]

    def ancestry(self, tips: Sequence[str], others: Collection[str] = ()) -> Ancestry:
        return Ancestry(self.parents, tips, {*self.tags, *others})

    def label(self, commit: str) -> str:
        return commit[:8]

    def update(self) -> None:
        """It has no remote."""

    def revision(self, commit: str) -> Any:
        raise self._unknown(commit)

    def _unknown(self, name: str) -> Any:
        return LookupError(f"{name} has no source")
