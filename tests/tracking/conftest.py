import pytest

from pytensor_bench.histories.history import CommitHistory
from pytensor_bench.tracking import records
from pytensor_bench.tracking.timeline import Timeline
from scripts.generated import Generated


@pytest.fixture
def made(tmp_path):
    made = Generated(tmp_path / "bench", [f"Change {place}" for place in range(14)])
    made.history = CommitHistory(str(made.repo))
    made.timeline = lambda: Timeline(made.history, records.read_all(made.results))
    return made
