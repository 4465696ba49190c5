"""The commits that a config's graphs follow."""

from collections.abc import Collection
from typing import Any

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.revisions import git


def ancestry_of(conf: Any, repo: Any, also: Collection[str] = ()) -> Ancestry:
    """asv draws the config's branches along their first parents, and the tags."""
    history = repo.history
    tips = [history.commit(repo.get_branch_name(branch)) for branch in conf.branches]
    tags = git.lines(history.repo, "rev-list", "--no-walk", "--tags", "--")
    return history.ancestry(tips, {*tags, *also})
