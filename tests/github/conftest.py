import pytest

from tests import tools
from tests.github.hub import Hub


@pytest.fixture(scope="session")
def act():
    """Before `github`, which takes PATH as it then is."""
    tools.require("act")


@pytest.fixture
def new_hub(act, tmp_path, github):
    return lambda keeps=(): Hub(tmp_path, github.variables, keeps)
