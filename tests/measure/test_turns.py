"""What makes two processes' turns alike. Nothing here asserts a speed."""

import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness.timing import batches, placement
from pytensor_bench.measure import turns
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.turns import Participant, take_turns
from pytensor_bench.measure.worker import Worker
from pytensor_bench.measure.worker_pool import WorkerPool


@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, ::2], np.s_[:2, :2]])
def test_shared_inputs_keep_their_values_and_layout_and_a_write_stays_private(tmp_path, view):
    array = np.random.default_rng(0).normal(size=(300, 300))[view]
    one, other = (placement.shared_copy(array, tmp_path) for _ in range(2))
    one[...] = 0
    assert np.array_equal(other, array)
    assert (other.strides, other.ctypes.data % 64) == (array.strides, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_both_sides_get_the_same_batch_and_the_same_input_pages(on_release, monkeypatch):
    target = on_release("3.1.2")
    [series] = Selection("core", [r"\.Sum\.time_c"]).of(target)
    own, prepare, mapped = {}, Worker.prepare, []

    def prepare_unlike(worker, *arguments):
        prepare(worker, *arguments)
        return own.setdefault(worker, 101 + len(own))

    monkeypatch.setattr(Worker, "prepare", prepare_unlike)

    def look(participants):
        for worker in (participant.pool.worker(series) for participant in participants):
            maps = Path(f"/proc/{worker._process.pid}/maps").read_text().splitlines()
            files = {line.split()[4] for line in maps if line.endswith("(deleted)")}
            mapped.append((files, prepare(worker, series)))

    monkeypatch.setattr(turns, "_sample_in_rounds", look)
    with WorkerPool(target) as base, WorkerPool(target) as head:
        participants = [Participant(base, series), Participant(head, series)]
        take_turns(participants)
    assert [participant.outcome.status for participant in participants] == ["ok", "ok"]
    assert mapped[0][0] & mapped[1][0]
    assert mapped[0][1] == mapped[1][1] == 101


def test_waiting_for_a_thread_of_the_same_process_is_part_of_the_call(monkeypatch):
    """The load-free clock is made to see nothing but waiting, as it can beside JAX's threads."""

    def work():
        started = time.thread_time()
        while time.thread_time() - started < 0.005:
            os.getpid()

    def call():
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()

    ticks = iter(range(10**6))
    monkeypatch.setattr(batches.clock, "now", lambda: next(ticks) * 1e-6)
    assert batches.Batches("call()", {"call": call}).sample() >= 0.004
