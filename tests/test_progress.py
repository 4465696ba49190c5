import io
import os
import pty
import subprocess
import sys

from pytensor_bench.system import console

JOB = """
import time
from pytensor_bench.system import console
for item in console.track("ab", "Outer [bold]"):
    with console.showing(lambda: "Inner"):
        console.note("warning: " + "x" * 100 + " [red]")
"""


def test_a_terminal_has_one_line_and_a_warning_stands_whole_above_it():
    ours, theirs = pty.openpty()
    variables = os.environ | {"TERM": "xterm", "COLUMNS": "60"}
    subprocess.run([sys.executable, "-c", JOB], stderr=theirs, env=variables, check=True)
    shown = os.read(ours, 1 << 16).decode()
    assert "Outer [bold]: 2 of 2 done" in shown and "Inner" not in shown
    assert shown.count(f"warning: {'x' * 100} [red]\r\n") == 2


def test_a_pipe_gets_plain_lines(monkeypatch):
    monkeypatch.setattr(console, "SECONDS_BETWEEN_PIPED_LINES", 0.001)
    monkeypatch.setattr(sys, "stderr", pipe := io.StringIO())
    for _ in console.track("a", "Timing"):
        while not pipe.getvalue():
            pass
    assert set(pipe.getvalue().splitlines()) <= {"Timing: 0 of 1 done", "Timing: 1 of 1 done"}
