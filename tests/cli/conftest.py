import pytest

from pytensor_bench.revisions import git


@pytest.fixture
def remote(tmp_path):
    """An empty repository, for a branch of results."""
    git.output(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"
