"""Whether a name means a release, or something else in a clone."""

import re
from collections.abc import Sequence
from pathlib import Path

from pytensor_bench.revisions import git
from pytensor_bench.revisions.revision import names_releases, release_version
from pytensor_bench.system.errors import BenchError


class AmbiguousNameError(BenchError):
    pass


def mean_releases(names: Sequence[str], clone: Path | None) -> bool:
    """False if the clone resolves a name that only looks like a release, such as 3.1.x."""
    if not names_releases(names):
        return False
    if clone is None:
        return True
    ends = (end for name in names for end in re.split(r"\.{2,}", name) if end)
    stems = [re.split(r"[\^~]", end)[0] for end in ends]
    others = [stem for stem in stems if not release_version(stem)]
    for stem in stems:
        refuse_if_ambiguous(stem, clone)
    return not any(
        git.find_commit(clone, spelling) for stem in others for spelling in (stem, f"origin/{stem}")
    )


def refuse_if_ambiguous(name: str, clone: Path) -> None:
    version = release_version(name)
    branch = version and git.find_commit(clone, f"refs/heads/{name}")
    if branch and branch != git.find_commit(clone, f"refs/tags/rel-{version}"):
        release = f"v{version}" if name.startswith("rel-") else f"rel-{version}"
        raise AmbiguousNameError(
            f"{name} is both a release and a branch of {clone}. "
            f"Write {release} for the release, or heads/{name} for the branch."
        )
