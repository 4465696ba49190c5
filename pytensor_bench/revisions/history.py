"""The revisions in a git repository: PyTensor's own commits, or its releases."""

import bisect
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from packaging.version import Version

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.revisions import ambiguity, git, mirrors, releases
from pytensor_bench.revisions.revision import Commit, Libraries, Release, Revision, release_version
from pytensor_bench.system import cache, console
from pytensor_bench.system.errors import BenchError, UnbuildableError
from pytensor_bench.system.redaction import shown

_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")
_GITHUB_PROJECT = re.compile(r"github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$")
_UPSTREAM = "https://github.com/pymc-devs/pytensor"
UNSHALLOW = "If the clone is shallow, run `git fetch --unshallow --tags`."
_OTHER_WAYS = (
    "Use the release history (asv.releases.json, or name releases such as 3.1.2), which needs "
    "only the package index, or a local clone (--repo PATH, with init or any other command)."
)


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


class History(ABC):
    repo: Path
    kind: str
    # Whose history it is.
    project = "pytensor"
    # What a commit's hash is appended to, for its page on the web.
    commit_url: str | None = None
    # Why the last update failed, if it did.
    update_failure: BenchError | None = None

    @abstractmethod
    def update(self) -> None:
        """Learn of new revisions. Where that fails, say so and go on with the known ones."""

    @abstractmethod
    def revision(self, commit: str) -> Revision: ...

    def update_for(self, names: Sequence[str]) -> None:
        """A release that is known, or a range between two, can't have moved."""
        ends = [release_version(end) for name in names for end in name.split("..")]
        if not (ends and set(ends) <= set(releases.versions_by_commit(self.repo).values())):
            self.update()

    def default_branch(self) -> str:
        return releases.BRANCH

    @abstractmethod
    def _unknown(self, name: str) -> BenchError: ...

    def commit(self, name: str) -> str:
        """The hash for a release in any spelling, or for anything else that git can resolve."""
        stem, suffix = re.split(r"(?=[\^~])|$", name, maxsplit=1)
        version = release_version(stem)
        ambiguity.refuse_if_ambiguous(stem, self.repo)
        # A runner's checkout has the base branch only as the remote's.
        spellings = [f"rel-{version}{suffix}", name] if version else [name, f"origin/{name}"]
        for spelling in spellings:
            if commit := git.find_commit(self.repo, spelling):
                return commit
        raise self._unknown(name)

    def commits(self, name: str) -> list[str]:
        """One commit, or those of a range, oldest first. As in git, A..B leaves A out."""
        if ".." not in name:
            return [self.commit(name.removesuffix("^!"))]
        start, _, end = name.partition("..")
        if end.startswith("."):
            raise BenchError(f"{name} has three dots. Write a range as OLD..NEW.")
        first, last = self.commit(start or "HEAD"), self.commit(end or "HEAD")
        found = git.lines(self.repo, "rev-list", "--first-parent", "--reverse", f"{first}..{last}")
        if found:
            return found
        if first == last:
            raise BenchError(f"The range {name} is empty. For that one revision, name it alone.")
        raise BenchError(f"The range {name} is reversed. Did you mean {end or 'HEAD'}..{start}?")

    def in_order(self, commits: set[str]) -> list[str]:
        """Those of the commits that this history has, parents before children."""
        walk = git.first_parents(self.repo, git.present(self.repo, sorted(commits)))
        return [commit for commit in walk if commit in commits]

    def ancestry(self, tips: Sequence[str], others: Collection[str] = ()) -> Ancestry:
        others = git.present(self.repo, sorted(others))
        labels = {commit: str(version) for commit, version in self._releases.items()}
        return Ancestry(git.first_parents(self.repo, [*tips, *others]), tips, others, labels)

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return git.lines(self.repo, "merge-base", "--end-of-options", one, other)[0]
        except git.GitError:
            return None

    def from_merge_base(self, good: str, commits: list[str]) -> list[str]:
        """The merge base of `good` and the last commit, and those of the commits that hold it.

        From any other start, a commit would be blamed for what only one side has, or both have.
        """
        start = self.merge_base(good, commits[-1])
        if start is None:
            raise BenchError(f"The ends of the range have no commit in common. {UNSHALLOW}")
        if start != good:
            console.note(
                f"{self.label(good)} is not an ancestor of the other end, so the search starts "
                f"from {self.label(start)}, their merge base."
            )
        holds_start = functools.partial(git.is_ancestor, self.repo, start)
        return [start, *commits[bisect.bisect_left(commits, True, key=holds_start) :]]

    def label(self, commit: str) -> str:
        return str(self._releases.get(commit) or commit[:8])

    def name(self, commit: str) -> str:
        """For a command line, where it must lead to this history."""
        return commit[:12]

    def subject(self, commit: str) -> str:
        return self.facts(commit).subject

    def author(self, commit: str) -> str | None:
        return self.facts(commit).author or None

    def address(self, commit: str) -> str | None:
        return self.commit_url + commit if self.commit_url else None

    def facts(self, commit: str) -> git.Facts:
        self.learn([commit])
        return self._facts[commit]

    def learn(self, commits: Iterable[str]) -> None:
        """Ask git about many commits at once."""
        if missing := sorted({commit for commit in commits if commit not in self._facts}):
            self._facts.update(git.facts(self.repo, missing))

    @functools.cached_property
    def _facts(self) -> dict[str, git.Facts]:
        return {}

    @functools.cached_property
    def _releases(self) -> dict[str, Version]:
        return releases.versions_by_commit(self.repo)


class ReleaseHistory(History):
    kind = "releases"

    def __init__(self, repo: Path, project: str = "pytensor") -> None:
        self.repo, self.project = repo.resolve(), project
        releases.extend(self.repo, project=project)

    def adopt(self, stored: Collection[str]) -> None:
        """Give a release the hash that its results have, if an earlier pytensor-bench chose it."""
        if set(stored) - {commit[:8] for commit in self._releases}:
            self.update(stored)

    def update(self, stored: Collection[str] = ()) -> None:
        for learnt in ("_releases", "_facts"):
            vars(self).pop(learnt, None)
        try:
            uploads = releases.current_uploads(self.project)
            releases.extend(self.repo, uploads, self.project, stored)
        except BenchError as error:
            console.note(
                "warning: Could not reach the package index. Newer releases may be missing."
            )
            self.update_failure = error

    def revision(self, commit: str) -> Revision:
        version = releases.versions_by_commit(self.repo).get(commit)
        if version is None:
            raise UnbuildableError(f"{commit[:8]} is the empty commit before the first release.")
        if self.project == "pytensor":
            return Release.of(version)
        return Libraries.of(releases.distribution_of(self.project, version), version)

    def name(self, commit: str) -> str:
        return self.label(commit)

    def author(self, commit: str) -> None:
        """A release has many."""

    def address(self, commit: str) -> str | None:
        if self.project != "pytensor":
            return None
        return f"{_UPSTREAM}/releases/tag/rel-{self.label(commit)}"

    def last_patches(self) -> list[str]:
        """Of each minor release, and each preview."""
        tags = git.lines(self.repo, "tag", "--list", "--no-column")
        versions = sorted(filter(None, map(release_version, tags)))
        return list({(*each.release[:2], each.dev): str(each) for each in versions}.values())

    def _unknown(self, name: str) -> BenchError:
        title = releases.TITLES[self.project]
        oldest = releases.known_uploads(self.project)[0].version
        newest = self.revision(self.commit(releases.BRANCH)).version
        version = release_version(name)
        if version and version < oldest:
            return BenchError(f"{title} {version} is too old. Name {oldest} or a later release.")
        if version and version > newest and self.update_failure:
            return self.update_failure
        return BenchError(
            f"{name} is not a release of {title}, or it was withdrawn. "
            f"Name one from {oldest} to {newest}."
        )


class CommitHistory(History):
    kind = "commits"

    def __init__(self, source: str) -> None:
        self._source = source
        self._is_current = True
        if is_url(source):
            self._is_current = False
            self.repo = mirrors.ensure(cache.digest(source), self._clone)
        elif git.is_repository(Path(source)):
            self.repo = Path(source).resolve()
        else:
            raise BenchError(
                f"{source} is not a git repository. Name a clone of PyTensor or a URL."
            )
        # A fork's address shows upstream's commits too, and its own.
        for remote in [source] if is_url(source) else git.remotes(self.repo):
            if project := _GITHUB_PROJECT.search(remote):
                self.commit_url = f"https://github.com/{project[1]}/commit/"
                break

    def address(self, commit: str) -> str | None:
        """Without a remote on GitHub, only a commit that a release holds is known to be public."""
        if self.commit_url:
            return super().address(commit)
        return f"{_UPSTREAM}/commit/{commit}" if commit in self._released else None

    @functools.cached_property
    def _released(self) -> set[str]:
        return set(git.lines(self.repo, "rev-list", "--tags=rel-*", "--ignore-missing", "--"))

    def update(self) -> None:
        if self._is_current:
            return
        self._is_current = True
        try:
            mirrors.fetch(self.repo, self._source, f"Could not fetch {shown(self._source)}.")
        except BenchError as error:
            console.note(f"warning: Newer commits may be missing. {error}")
            self.update_failure = error

    def revision(self, commit: str) -> Revision:
        return Commit.of(self.repo, commit)

    def default_branch(self) -> str:
        """The branch that has PyTensor's history, even while a feature is checked out."""
        for branch in ("heads/main", "heads/master", "remotes/origin/main"):
            if git.find_commit(self.repo, f"refs/{branch}"):
                return branch.partition("/")[2]
        self.commit("HEAD")
        return git.lines(self.repo, "rev-parse", "--abbrev-ref", "HEAD")[0]

    def _clone(self, repo: Path) -> None:
        console.note(f"Cloning {shown(self._source)}")
        mirrors.clone(repo, self._source, f"Could not reach {shown(self._source)}. {_OTHER_WAYS}")
        self._is_current = True

    def _unknown(self, name: str) -> BenchError:
        advice = "Check the spelling, or fetch it first."
        if git.is_shallow(self.repo):
            advice = "The clone is shallow: run `git fetch --unshallow --tags` in it."
        return BenchError(f"{name} is not a revision in {shown(self._source)}. {advice}")
