"""What the options that several commands share stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytensor_bench import bundle, cache
from pytensor_bench.asv_bridge import configs
from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.errors import BenchError
from pytensor_bench.histories import releases
from pytensor_bench.histories.history import CommitHistory, History, ReleaseHistory
from pytensor_bench.histories.revisions import Folder, Revision, is_work_tree, names_releases
from pytensor_bench.measuring import catalogue
from pytensor_bench.measuring.catalogue import Selection
from pytensor_bench.measuring.series import Series
from pytensor_bench.measuring.target import Target
from pytensor_bench.workspace import COMMITS_CONFIG, Workspace, class_name


@dataclass(frozen=True)
class Options:
    repo: str | None = None
    patterns: Sequence[str] = ()
    suite: str | None = None
    workload_files: Sequence[Path] = ()
    backends: Sequence[str] = ()
    json_file: Path | None = None
    markdown_file: Path | None = None

    def __post_init__(self) -> None:
        """Refuse now what would otherwise fail after the measuring."""
        if self.suite and self.workload_files:
            raise BenchError("--workload takes the place of the suite. Leave --suite out.")
        for path in filter(None, (self.json_file, self.markdown_file)):
            if path.is_dir() or not next(filter(Path.exists, path.resolve().parents)).is_dir():
                raise BenchError(f"A report can't be written to {path}. Name a file in a folder.")
        self.selection("full")

    def selection(self, default_suite: str) -> Selection:
        """The default suite stands only where nothing else says what to measure."""
        suite = self.suite or (None if self.patterns or self.workload_files else default_suite)
        classes = [class_name(path) for path in self.workload_files]
        return Selection(suite, self.patterns, self.backends, classes)

    def choose(self, target: Target, default_suite: str) -> list[Series]:
        chosen = self.selection(default_suite).of(target)
        if self.workload_files:
            catalogue.load_workload_files(target, chosen)
        return chosen

    def target(self, name: str | None) -> Target:
        """For commands that store nothing, and so need no workspace."""
        workspace = Workspace.nearest() or Workspace(bundle.ROOT)
        sources = workspace.sources(self.workload_files)
        return Target(ensure_install(self._revision(name, workspace)), sources)

    def _revision(self, name: str | None, workspace: Workspace) -> Revision:
        if name and is_folder(name):
            return Folder.of(Path(name))
        if name and ".." in name:
            raise BenchError(f"{name} is a range, and this command takes one revision. Name one.")
        history: History
        if self.repo or not names_releases([name] if name else []):
            history = CommitHistory(self.repo or configs.load(workspace, COMMITS_CONFIG).repo)
            name = name or history.default_branch()
        else:
            history = ReleaseHistory(cache.root() / "releases.git")
        history.update()
        return history.revision(history.commit(name or releases.BRANCH))


def is_folder(name: str) -> bool:
    """A branch may share its name with a folder, so a bare name must be a work tree to count."""
    return is_work_tree(Path(name)) or name in (".", "..") or name.startswith(("/", "./", "../"))
