"""Which pytest-benchmark tests a command runs, from `--pytest` and `--tests-from`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytensor_bench.cli import revision_names
from pytensor_bench.measure import pytest_tests
from pytensor_bench.measure.pytest_tests import USUAL_PATH, NoImportError, Place
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.revision import Commit, Folder, Revision
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError


@dataclass(frozen=True)
class Tests:
    paths: Sequence[str]
    # Whose copy of them runs, if not the head's.
    origin: str | None
    repo: str | None
    # Without paths: whether those in the usual place are taken, if the revision has any.
    takes_usual: bool = False
    metric: str = "time"

    def on(self, head: Target) -> Target:
        if not (places := self._places(self._origin(head.install.revision))):
            return head
        console.note(f"Collecting the tests on {head.label}")
        try:
            sources = pytest_tests.with_tests(head, places, not self.paths, self.metric)
            return replace(head, sources=sources)
        except NoImportError as error:
            if self.paths:
                raise
            # The suite may yet say what is broken.
            return replace(head, sources=replace(head.sources, lost_tests=str(error)))

    def implied_options(self) -> list[str]:
        """What names the tests that were taken without being named."""
        origin = ["--tests-from", self.origin] if self.origin else []
        return [] if self.paths else ["--pytest", USUAL_PATH, *origin]

    def edited(self, base: Target, head: Target, chosen: Sequence[Series]) -> set[str]:
        """The series of the tests that the head adds, or has another version of."""
        if self.origin or not head.sources.tests:
            return set()
        names = self.paths or [USUAL_PATH]
        before, after = (
            [pytest_tests.in_revision(name, side.install.revision) for name in names]
            for side in (base, head)
        )
        if before == after:
            return set()
        kept = pytest_tests.unchanged(base, [each for each in before if each])
        tests = {name for name, _ in pytest_tests.listed(head.sources) - kept}
        return {each.name for each in chosen if each.benchmark.rpartition(".")[0] in tests}

    def _places(self, revision: Revision) -> list[Place]:
        names = self.paths or [USUAL_PATH] * self.takes_usual
        if self.paths and not self.origin:
            return [pytest_tests.find(name, revision, Path.cwd()) for name in names]
        places = {name: pytest_tests.in_revision(name, revision) for name in names}
        if self.origin and (missing := [name for name, place in places.items() if not place]):
            raise BenchError(
                f"There is no {missing[0].partition('::')[0]} in {revision.label}. "
                "With --tests-from, a path starts at the top of that revision's tree."
            )
        return [place for place in places.values() if place]

    def _origin(self, head: Revision) -> Revision:
        """It is looked for where the head was found."""
        if not self.origin:
            return head
        beside = [str(head.path)] if isinstance(head, Folder) else []
        repo = self.repo or (str(head.repo) if isinstance(head, Commit) else None)
        return revision_names.revisions([self.origin, *beside], repo)[0]
