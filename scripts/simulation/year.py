"""Everything that can befall a watched project, and what its alerts must then be."""

import math
import random
from collections.abc import Sequence

from pytensor_bench.store.merged_file import text_of
from scripts.simulation.project import Project
from scripts.simulation.repository import Effect
from scripts.simulation.store import MemoryStore

WORKS = "a", "b", "c"
# The second regression of a piece of work is the larger, so that a cure's size says whose it is.
_SLOWDOWNS = 1.15, 1.8


class Year:
    """A piece of work has at most one event between two looks: two could cancel, and be unseen."""

    def __init__(self, seed: object, process: str = "quiet", flakes: float = 0.005) -> None:
        self.project, self.rng = Project(WORKS, seed, process), random.Random(str(seed))
        self.repository = self.project.repository
        self.project.watch()
        self.project.machine.flakes = flakes
        # All of them, and those after which the alerts had to be exactly right.
        self.nights = self.exact_nights = 0
        self._unseen: set[str] = set()
        self._edited: set[str] = set()
        self.guilty: set[str] = set()

    def commits(self, count: int) -> None:
        for _ in range(count):
            self.repository.push()

    def regress(self, work: str, breaks: bool) -> None:
        standing = self._standing(work)
        sizes = [
            each
            for each in _SLOWDOWNS
            if all(e != "broken" and each > float(e) for e in standing.values())
        ]
        if work not in self._unseen and "broken" not in standing.values() and (breaks or sizes):
            self._event(work, "broken" if breaks else self.rng.choice(sizes))

    def cure(self, work: str) -> None:
        if work not in self._unseen and (effect := self._cure_for(work)):
            self._event(work, effect)

    def patch_release(self, work: str) -> None:
        """Off the branch, and with a cure that the branch lacks."""
        effect = self._cure_for(work)
        patch = self.repository.commit_on(self.repository.tip, {work: effect} if effect else {})
        self.repository.tags.add(patch)
        self.project.run([patch])

    def rewrite(self, depth: int) -> None:
        """Rebase the last commits, which gives them new hashes."""
        repository, commits = self.repository, self.repository.behind(self.repository.tip)
        tagged = {repository.parents[tag] for tag in repository.tags}
        moved = commits[max(1, len(commits) - depth) :]
        works = [work for commit in moved for work in repository.effects[commit]]
        is_one_each = len(set(works)) == len(works) and self._unseen.isdisjoint(works)
        if moved and tagged.isdisjoint(moved) and is_one_each:
            repository.tip = str(repository.parents[moved[0]])
            for commit in moved:
                repository.push(**repository.effects[commit])
            self._unseen.update(works)
            self.guilty |= self.due()

    def fill_in(self, pairs: bool) -> None:
        """By hand: a guilty commit and its parent, or any commit."""
        commit = self.rng.choice(
            [*sorted(self.due()), self.rng.choice(self.repository.behind(self.repository.tip))]
        )
        self.project.run([*filter(None, [self.repository.parents[commit]]), commit], pairs)

    def edit_workload(self, work: str, renames: bool) -> None:
        if work not in self._edited:
            self._edited.add(work)
            name, version = (
                self.project.series[work].name.split(".")[1],
                f"1.{self.rng.random():.9f}",
            )
            self.project.define(work, f"{name}x" if renames else name, version)

    def night(self, lost: int | None = None, machine: str = "runner") -> None:
        self.project.machine.name = machine
        self._sharded(self.project.store, lost)
        self._check(is_complete=lost is None)

    def race(self, commits_between: int) -> None:
        """Two workspaces start from the same results, and each pushes when it has ended."""
        stores = [self.project.store.copy() for _ in range(2)]
        for store in stores:
            self._sharded(store, None)
            self.commits(commits_between)
        self._merge(self.project.store, stores)
        self._check(is_complete=False)

    def due(self) -> set[str]:
        return {commit for work in WORKS for commit in self._standing(work)}

    def _sharded(self, store: MemoryStore, lost: int | None) -> None:
        shards = []
        for number, works in enumerate([WORKS[:1], WORKS[1:]]):
            if number != lost:
                shards.append(store.copy())
                self.project.measure(shards[-1], works, 2)
        self._merge(store, shards)
        self.project.conclude(store)
        self.nights += 1

    def _merge(self, store: MemoryStore, sources: Sequence[MemoryStore]) -> None:
        other = store.copy()
        for source in sources:
            store.merge(source)
        for source in [*sources[::-1], *sources[::-1]]:
            other.merge(source)
        differing = [p for p, each in store.files.items() if each is not other.files[p]]
        assert all(text_of(store.files[p][0]) == text_of(other.files[p][0]) for p in differing)
        assert (store.state, store.benchmarks) == (other.state, other.benchmarks)

    def _check(self, is_complete: bool) -> None:
        alerts, due = self.project.store.state.alerts, self.due()
        for commit, alert in alerts.items():
            assert commit in self.guilty, f"{commit} is innocent"
            assert not alert.times_reopened, f"{commit} was raised twice"
            assert not (alert.closed and commit in due), f"{commit} was closed too early"
        if is_complete and self._has_seen_the_tip():
            still_open = {commit for commit, alert in alerts.items() if not alert.closed}
            assert still_open == due, f"open: {still_open}, due: {due}"
            self.exact_nights += 1
            self._unseen.clear()
            self._edited.clear()

    def _has_seen_the_tip(self) -> bool:
        """A flake can cost a series one night, which is then not held against the alerts."""
        has_flaked, self.project.machine.has_flaked = self.project.machine.has_flaked, False
        files, tip = self.project.store.files.values(), self.repository.tip
        has_run = {n for _, r in files if r.commit == tip for n, e in r.readings.items() if e.value}
        runs = (
            s for s in self.project.series.values() if not self.repository.truth(s.workload, tip)[1]
        )
        return not has_flaked and all(series.name in has_run for series in runs)

    def _event(self, work: str, effect: Effect) -> None:
        self.repository.push(**{work: effect})
        self._unseen.add(work)
        self.guilty |= self.due()

    def _cure_for(self, work: str) -> Effect | None:
        effects = list(self._standing(work).values())
        if "broken" in effects:
            return "fixed"
        return 1 / float(self.rng.choice(effects)) if effects else None

    def _standing(self, work: str) -> dict[str, Effect]:
        """The regressions on the branch that no commit has cured, from the truth alone."""
        standing: dict[str, Effect] = {}
        for commit in self.repository.behind(self.repository.tip):
            effect = self.repository.effects[commit].get(work)
            if effect == "broken" or (isinstance(effect, float) and effect > 1):
                standing[commit] = effect
            elif effect:
                standing = {c: each for c, each in standing.items() if not _cures(effect, each)}
        return standing


def _cures(cure: Effect, harm: Effect) -> bool:
    if isinstance(cure, str) or isinstance(harm, str):
        return (cure, harm) == ("fixed", "broken")
    return math.isclose(cure * harm, 1)


def play(seed: object, nights: int = 365, process: str = "quiet") -> Year:
    """It raises AssertionError on the first night that the alerts are wrong."""
    year = Year(seed, process)
    rng = year.rng
    while year.nights < nights:
        work, toss = rng.choice(WORKS), rng.random() < 0.5
        year.commits(rng.randrange(3))
        for chance, event, arguments in (
            (0.15, year.regress, (work, rng.random() < 0.3)),
            (0.15, year.cure, (rng.choice(WORKS),)),
            (0.03, year.patch_release, (work,)),
            (0.05, year.rewrite, (rng.randrange(1, 9),)),
            (0.05, year.fill_in, (toss,)),
            (0.05, year.edit_workload, (rng.choice(WORKS), toss)),
            (0.04, year.race, (rng.randrange(3),)),
        ):
            if rng.random() < chance:
                event(*arguments)
        year.commits(rng.randrange(3))
        year.night(rng.choice([0, 1, *[None] * 14]), rng.choice(["runner"] * 4 + ["other"]))
    return year
