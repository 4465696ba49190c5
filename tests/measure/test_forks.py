"""The two processes of a pair as forks of one parent, and lanes of them on the cores."""

import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from pytensor_bench.cli.options import Options
from pytensor_bench.measure.catalogue import Selection
from pytensor_bench.measure.lanes import Lanes
from pytensor_bench.measure.parents import Parents
from pytensor_bench.measure.processes import Processes
from pytensor_bench.measure.worker import BrokenError, UnfitError, Worker
from pytensor_bench.measure.worker_pool import WorkerPool
from pytensor_bench.model.series import Series
from scripts.signature_trial.editing import Edit, append
from tests.tools import one_pair

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has forks")
EXP = Selection(patterns=[r"\.Exp\.time_c\(True"])


def mapped(worker, part):
    lines = Path(f"/proc/{worker._process.pid}/maps").read_text().splitlines()
    return next(line.split() for line in lines if part in line)


@on_linux
def test_forks_share_the_libraries_addresses_and_nothing_of_pytensors(on_release):
    base, head = on_release("3.1.1"), on_release("3.1.2")
    [series] = EXP.of(base)
    with Parents() as parents:
        workers = [
            parents.enter_context(Worker(t, fork=parents.of(series, t))) for t in (base, head, head)
        ]
        for worker in workers:
            worker.prepare(series)
        assert [each.ask("versions")["pytensor"] for each in workers] == ["3.1.1", "3.1.2", "3.1.2"]
        assert len({mapped(each, "_multiarray_umath")[0] for each in workers}) == 1
        assert len({mapped(each, "lazylinker_ext")[0] for each in workers}) == 3
        workers[1]._process.stdin.write("no request\n")
        with pytest.raises(BrokenError, match="ended with exit code 1"):
            workers[1].sample(series)
        assert workers[0].sample(series) > 0 and workers[1].sample(series) > 0


def test_sides_with_different_packages_get_new_processes(on_release):
    old, new = (on_release("2.26.4"), False), (on_release("3.1.2"), False)
    with Processes() as processes:
        assert processes._parents_of(EXP.of(new[0])[0], [[old, new]]) == {old: None, new: None}


@on_linux
@pytest.mark.slow
def test_a_variable_that_pytensor_sets_for_numba_holds_in_a_pair(edited_release):
    """A fork has imported Numba before PyTensor, so the pair gets new processes."""
    edit = Edit("Set it", "", append("__init__.py", "__import__('os').environ['NUMBA_OPT'] = '3'"))
    repo = edited_release("3.4.1", [edit])
    base, head = map(Options(repo=str(repo.path)).target, repo.commits)
    chosen = Selection(patterns=[r"CumulativeSum\.time_numba\(16"]).of(head)
    with Parents() as parents, pytest.raises(UnfitError, match="imported already"):
        parents.enter_context(Worker(head, fork=parents.of(chosen[0], head))).prepare(chosen[0])
    answer = one_pair(chosen[0], base, head)
    assert answer.runs and len(answer.pairs.log_ratios) == 1


def made_up(libraries):
    return [
        Series(
            f"{library} {n}", "", None, "", "backend", library, None, "seconds", "1", 1, None, False
        )
        for n, library in enumerate(libraries)
    ]


def test_each_core_gets_a_lane_and_each_lane_one_kind_of_series():
    chosen, together, by_lane = made_up(["c", "jax"] * 6), threading.Barrier(4, timeout=60), {}

    def work(lane, series):
        if lane not in by_lane and len(by_lane) < 4:
            by_lane[lane] = []
            together.wait()
        by_lane.setdefault(lane, []).append(series)

    Lanes(dict.fromkeys(chosen, 9.0), 4).run(work)
    assert sorted((s for own in by_lane.values() for s in own), key=chosen.index) == chosen
    assert all(len({each.library for each in own}) == 1 for own in by_lane.values())


def test_a_lone_lane_has_all_the_cores():
    had = []
    Lanes(dict.fromkeys(made_up(["c"] * 3), 0.01), 8).run(lambda lane, _: had.append(lane.cores))
    assert had == [8, 8, 8]


def test_an_error_in_one_lane_ends_the_others():
    chosen, started, interrupted = (
        made_up(["c", "jax", "jax"]),
        threading.Event(),
        threading.Event(),
    )
    done = []

    def work(lane, series):
        if series.library == "c":
            started.wait(60)
            raise OSError("the disk")
        lane.interrupt = interrupted.set
        started.set()
        done.append(interrupted.wait(60))

    with pytest.raises(OSError, match="the disk"):
        Lanes(dict.fromkeys(chosen, 0.01), 2).run(work)
    assert done == [True]


def test_progress_names_what_is_compiling_and_goes_by_the_pace_so_far(monkeypatch, on_release):
    now, lines, target = [0.0], [], on_release("3.1.2")
    monkeypatch.setattr(
        "pytensor_bench.measure.lanes.time", SimpleNamespace(monotonic=lambda: now[0])
    )
    lanes = Lanes(dict(zip(made_up(["c"] * 3), (1.0, 1.0, 6.0), strict=True)), 1)

    def work(lane, series):
        lane.pool(target, lambda: WorkerPool(target)).attempt(
            series, lambda _: lines.append(lanes.progress())
        )
        now[0] += 10

    lanes.run(work)
    assert lines[0] == "0 of 3 done. Compiling c 0 on 3.1.2"
    assert lines[2] == "2 of 3 done, about 60 s left. Compiling c 2 on 3.1.2"
