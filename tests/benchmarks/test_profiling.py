from pathlib import Path

import pytest

from pytensor_bench.measure.worker import Worker


@pytest.mark.parametrize("release", ["2.26.4", "3.1.2"])
def test_an_op_is_not_blamed_for_what_it_does_in_its_first_call_alone(on_release, release):
    target = on_release(release, [Path(__file__).with_name("late_start.py")])
    with Worker(target) as worker:
        shares = worker.ask("op_shares", name="late_start.LateStart.time_c")
    assert max(shares, key=shares.get) == "Steady"
    assert sum(shares.values()) == pytest.approx(1)
