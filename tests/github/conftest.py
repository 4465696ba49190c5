import os
import shutil

import pytest

from tests.github.hub import Hub


@pytest.fixture
def new_hub(tmp_path, github):
    if not shutil.which("act"):
        assert not (os.environ.get("CI") and shutil.which("micromamba")), "act was not installed"
        pytest.skip("act is not on PATH, and there was no micromamba to fetch it")
    return lambda keeps=(): Hub(tmp_path, github.variables, keeps)
