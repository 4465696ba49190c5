import io
import re

import pytest

from pytensor_bench.system import console, progress


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def after_building(seconds, stream=None):
    clock = Clock()
    stages = progress.Stages({"Building": 100, "Timing": 200}, stream or io.StringIO(), clock)
    stages.start("Building")
    clock.now = seconds
    stages.start("Timing")
    return stages, clock


@pytest.mark.parametrize(("building", "left"), [(100, 200), (220, 400), (40, 100), (2, 200)])
def test_the_time_left_follows_the_machines_pace_but_not_a_full_cache(building, left):
    stages, clock = after_building(building)
    assert stages.seconds_left() == pytest.approx(left)
    clock.now += 30
    assert stages.seconds_left() == pytest.approx(left - 30)
    clock.now += 1000
    assert stages.seconds_left() > 0


def test_a_pipe_is_never_silent_for_long_and_a_terminal_has_one_line():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    pipe, terminal = io.StringIO(), Terminal()
    for stream in (pipe, terminal):
        stages, clock = after_building(100, stream)
        for _ in range(25):
            clock.now += 1
            stages.tick()
    assert re.findall(r"(\d:\d\d) so far", pipe.getvalue()) == ["0:00", "1:40", "1:50", "2:00"]
    assert "\n" not in terminal.getvalue()
    assert terminal.getvalue().endswith("[2/2, 2:05 so far, about 3 min left] Timing")


def test_a_status_joins_the_display_and_a_warning_stands_alone(capsys):
    with progress.stages({"Building": 100}) as stages:
        stages.start("Building")
        console.Progress(3).step("one")
        console.note("warning: two")
    console.status("three")
    lines = capsys.readouterr().err.splitlines()
    assert lines[-3].endswith("] Building: one") and lines[-2:] == ["warning: two", "three"]


def test_a_slow_first_step_does_not_set_the_estimate(capsys, monkeypatch):
    clock = Clock()
    monkeypatch.setattr("time.monotonic", clock)
    steps = console.Progress(12)
    for clock.now in (80, 83):
        steps.step("done")
    assert capsys.readouterr().err.splitlines() == ["[1/12] done", "[2/12, about 30 s left] done"]
