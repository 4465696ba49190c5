"""From the names on a command line to revisions, for the commands that store nothing."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from pytensor_bench.asv_bridge import configs
from pytensor_bench.revisions import ambiguity, git, mirrors, releases
from pytensor_bench.revisions.history import UNSHALLOW, CommitHistory, History, ReleaseHistory
from pytensor_bench.revisions.revision import Folder, Revision, is_work_tree
from pytensor_bench.store.workspace import COMMITS_CONFIG, Workspace
from pytensor_bench.system.errors import BenchError


def is_folder(name: str) -> bool:
    """A branch may share its name with a folder, so a bare name must be a work tree to count."""
    is_path = name in (".", "..") or name.startswith(("/", "./", "../", "~/"))
    return is_path or is_work_tree(Path(name))


def nearest_clone(named: Sequence[Path]) -> Path | None:
    nearby = [*named, Path.cwd(), *Path.cwd().parents]
    return next((path for path in nearby if is_work_tree(path) and git.is_repository(path)), None)


def history_for(names: Sequence[str], repo: str | None, library: str | None = None) -> History:
    """A branch is looked for in a folder that is named, then in the clone that the user is in."""
    history: History
    clone = nearest_clone([Path(name).expanduser() for name in names if is_folder(name)])
    if repo:
        history = CommitHistory(repo)
    elif library:
        history = _releases_of(library)
    elif ambiguity.mean_releases(
        [n for n in names if not is_folder(n)], clone or workspace_clone()
    ):
        history = _releases_of("pytensor")
    else:
        history = CommitHistory(str(clone or _configured_repo()))
    history.update_for([name for name in names if not is_folder(name)])
    return history


def revisions(names: Sequence[str], repo: str | None) -> list[Revision]:
    if ranges := [name for name in names if ".." in name and not is_folder(name)]:
        raise BenchError(f"{ranges[0]} is a range, where one revision is expected. Name one.")
    folders = {name: Folder.of(Path(name).expanduser()) for name in names if is_folder(name)}
    if len(folders) == len(set(names)):
        return [folders[name] for name in names]
    history = history_for(names, repo)
    return [folders.get(name) or history.revision(history.commit(name)) for name in names]


def pair(base: str, head: str, repo: str | None) -> tuple[Revision, Revision]:
    before, after = revisions([base, head], repo)
    return before, after


def newest(repo: str | None) -> Revision:
    history = history_for([], repo)
    return history.revision(history.commit(history.default_branch()))


def merge_base(base: str, head: str, repo: str | None) -> str:
    history = history_for([base, head], repo)
    tip = git.find_commit(Path(head), "HEAD") if is_folder(head) else history.commit(head)
    if found := history.merge_base(history.commit(base), tip or "HEAD"):
        return found
    raise BenchError(f"{base} and {head} have no commit in common in {history.repo}. {UNSHALLOW}")


def _releases_of(project: str) -> ReleaseHistory:
    repo = mirrors.ensure(f"{project}-releases", lambda new: releases.extend(new, project=project))
    return ReleaseHistory(repo, project)


def _configured_repo() -> str:
    return configs.load(Workspace.nearest_or_bundled(), COMMITS_CONFIG).repo


def workspace_clone() -> Path | None:
    """None for a URL, which naming a release must not make us fetch."""
    with contextlib.suppress(BenchError):
        if git.is_repository(repo := Path(_configured_repo())):
            return repo
    return None
