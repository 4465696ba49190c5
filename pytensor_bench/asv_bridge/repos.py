"""The two histories as asv repositories."""

import functools
import shlex
from pathlib import Path
from typing import Any

from asv import util
from asv.plugins.git import Git
from asv.repo import NoSuchNameError

from pytensor_bench.revisions import ambiguity, git, releases
from pytensor_bench.revisions.history import CommitHistory, History, ReleaseHistory
from pytensor_bench.system.errors import BenchError


class _HistoryRepo(Git):
    """asv's own git code, on a repository that the history keeps."""

    dvcs = "pytensor"

    def __init__(self, history: History, default_branch: str) -> None:
        self.history = history
        self._git = util.which("git")
        self._path = str(history.repo)
        self._default_branch = default_branch
        self._pulled = False

    @classmethod
    def url_match(cls, url: str) -> bool:
        return False

    def pull(self) -> None:
        if not self._pulled:
            self.history.update()
            self._pulled = True

    def get_hash_from_name(self, name: str | None) -> str:
        try:
            return self.history.commit(name or self._default_branch)
        except ambiguity.AmbiguousNameError:
            raise
        except BenchError:
            raise NoSuchNameError(name) from None

    def get_tags(self) -> dict[str, str]:
        """asv would start git for each tag, and again for each one's date."""
        return git.tags(self.history.repo)

    def get_date_from_name(self, name: str) -> int:
        return self._tags_dates.get(name) or super().get_date_from_name(name)

    @functools.cached_property
    def _tags_dates(self) -> dict[str, int]:
        listing = "rev-list", "--no-walk", "--tags", "--format=%H %at", "--"
        rows = map(str.split, git.lines(self.history.repo, *listing))
        return {commit: 1000 * int(seconds) for commit, seconds in rows if commit != "commit"}

    def get_hashes_from_range(self, range_spec: str) -> list[str]:
        try:
            arguments = shlex.split(range_spec)
            return git.lines(self.history.repo, "rev-list", "--first-parent", *arguments, "--")
        except (git.GitError, ValueError):
            # Our reading of it either allows for other spellings of a release, or explains.
            return self.history.commits(range_spec)[::-1]


def history_of(conf: Any, repo: Any) -> History:
    if conf.show_commit_url.startswith(("https://", "http://")):
        repo.history.commit_url = repo.history.commit_url or conf.show_commit_url
    adopt_stored(conf, repo.history)
    return repo.history


def adopt_stored(conf: Any, history: History) -> None:
    if isinstance(history, ReleaseHistory):
        files = Path(conf.results_dir).glob(f"*/{'[0-9a-f]' * 8}-*.json")
        history.adopt({path.name[:8] for path in files})


class CommitsRepo(_HistoryRepo):
    dvcs = "pytensor-commits"

    def __init__(self, url: str, mirror_path: Any = None) -> None:
        history = CommitHistory(url)
        super().__init__(history, history.default_branch())


class ReleasesRepo(_HistoryRepo):
    dvcs = "pytensor-releases"
    project = "pytensor"

    def __init__(self, url: str, mirror_path: Any = None) -> None:
        super().__init__(ReleaseHistory(Path(url), self.project), releases.BRANCH)

    def get_hashes_from_range(self, range_spec: str) -> list[str]:
        start = git.find_commit(self.history.repo, releases.START)
        return [commit for commit in super().get_hashes_from_range(range_spec) if commit != start]


class NumPyRepo(ReleasesRepo):
    dvcs, project = "numpy-releases", "numpy"


class TorchRepo(ReleasesRepo):
    dvcs, project = "torch-releases", "torch"


class OnnxScriptRepo(ReleasesRepo):
    dvcs, project = "onnxscript-releases", "onnxscript"
