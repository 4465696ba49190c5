"""The shape of a history as plain data, so that reading results needs no git."""

import copy
from collections.abc import Collection, Mapping, Sequence


class Ancestry:
    def __init__(
        self,
        parents: Mapping[str, str | None],
        tips: Sequence[str],
        others: Collection[str] = (),
        releases: Mapping[str, str] | None = None,
    ) -> None:
        """`parents` gives each commit's first parent, oldest first.

        `tips` are those of the watched branches. `others`, such as tags, are drawn too, but the
        commits behind them are not. `releases` gives the version of each tagged commit.
        """
        self.tips, self._releases = list(tips), releases or {}
        self.drawn = _with_ancestors(tips, parents) | set(others)
        kept = _with_ancestors(self.drawn, parents)
        self.parents = {commit: parent for commit, parent in parents.items() if commit in kept}
        self.places = {commit: place for place, commit in enumerate(self.parents)}
        self._descendants = _number_descendants(self.parents)

    def __contains__(self, commit: str) -> bool:
        return commit in self.parents

    def leads_to(self, earlier: str, later: str) -> bool:
        """Whether `earlier` is `later`, or behind it along first parents."""
        numbers = self._descendants
        return earlier in numbers and later in numbers and numbers[later].start in numbers[earlier]

    def follows(self, later: str, earlier: str) -> bool:
        """Whether `later` is `earlier` or after it, on the first branch that has `earlier`."""
        tip = next((tip for tip in self.tips if self.leads_to(earlier, tip)), later)
        return self.leads_to(earlier, later) and self.leads_to(later, tip)

    def behind(self, commit: str) -> list[str]:
        """It and its first parents, oldest first."""
        found = [commit]
        while parent := self.parents[found[-1]]:
            found.append(parent)
        return found[::-1]

    def watching(self, commits: Collection[str]) -> "Ancestry":
        """Without the tip of any branch that the watch has left for another."""
        seen = {tip: {c for c in commits if self.leads_to(c, tip)} for tip in self.tips}
        other = copy.copy(self)
        other.tips = [
            tip for tip in self.tips if not any(seen[tip] < each for each in seen.values())
        ]
        return other

    def label(self, commit: str) -> str:
        return self._releases.get(commit, commit[:8])


def _with_ancestors(commits: Collection[str], parents: Mapping[str, str | None]) -> set[str]:
    found = set(commits)
    for commit, parent in reversed(list(parents.items())):
        if parent and commit in found:
            found.add(parent)
    return found


def _number_descendants(parents: Mapping[str, str | None]) -> dict[str, range]:
    """Number the commits so that each is followed at once by all of its descendants."""
    sizes = dict.fromkeys(parents, 1)
    for commit, parent in reversed(list(parents.items())):
        if parent:
            sizes[parent] += sizes[commit]
    ranges: dict[str, range] = {}
    free: dict[str | None, int] = {None: 0}
    for commit, parent in parents.items():
        ranges[commit] = range(free[parent], free[parent] + sizes[commit])
        free[parent], free[commit] = ranges[commit].stop, ranges[commit].start + 1
    return ranges
