"""Every public name of a release can still be imported, and called as it was then."""

import importlib
import math
import pkgutil
from pathlib import Path

import pytest

from pytensor_bench._jobs.confirm import Confirmer
from pytensor_bench._measure.worker_pool import WorkerPool
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system import cache
from tests.released.interface import parameters

RECORDS = sorted(Path(__file__).parent.glob("names-*.txt"))


def complaint(line):
    path, bracket, listed = line.partition("(")
    try:
        thing = pkgutil.resolve_name(path) if ":" in path else importlib.import_module(path)
    except (ImportError, AttributeError) as error:
        return f"{path}: {error}"
    then, now = listed.rstrip(")").replace(",", "").split(), parameters(thing) or []
    kept = [new in (old, f"{old}=") for old, new in zip(then, now, strict=False)]
    are_optional = all(each[-1] == "=" or each[0] == "*" for each in now[len(then) :])
    if bracket and not (len(kept) == len(then) and all(kept) and are_optional):
        return f"{line} now takes {now}"
    return None


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.stem)
def test_each_released_name_is_in_its_place_and_takes_what_it_took(record):
    lines = record.read_text().splitlines()
    assert len(lines) > 700
    assert list(filter(None, map(complaint, lines))) == []


@pytest.mark.parametrize(
    "line",
    [
        "pytensor_bench.nowhere",
        "pytensor_bench.units:nothing",
        "pytensor_bench.units:count(number)",
        "pytensor_bench.units:count(noun, number)",
        "pytensor_bench.units:count(number, noun=)",
        "pytensor_bench.units:count(number, noun, plural)",
    ],
)
def test_a_lost_name_or_parameter_is_noticed(line):
    assert complaint(line)


def test_an_old_module_can_be_imported_in_every_way_and_gives_the_new_things():
    names = {}
    exec("from pytensor_bench import cache; from pytensor_bench.measuring.crew import *", names)
    exec("import pytensor_bench.tracking.alerts as alerts", names)
    assert names["Crew"] is WorkerPool and names["cache"].root is cache.root
    assert names["alerts"].Watch is WatchState
    assert names["imported_by"](crews=[]) == {}
    with pytest.raises(ImportError):
        exec("from pytensor_bench.measuring.crew import nothing")


def test_the_released_way_to_read_a_history_gives_its_own_types(made):
    from pytensor_bench.histories.history import CommitHistory
    from pytensor_bench.tracking import accepted, blame, changes, records, timeline

    for place in range(3):
        made.store(place, {"a.B.time_c": [1, 2, 1].__getitem__}, [place - 1] if place else [])
    history = CommitHistory(str(made.repo))
    found = changes.worst_first(
        changes.courses(timeline.Timeline(history, records.read_all(made.results)))
    )
    slower = found[0]
    assert (slower.kind, slower.verdict.kind, slower.causes) == ("slower", "slower", None)
    assert [end.commit for end in (slower.base, slower.head, slower.undone_at)] == made.commits[:3]
    [entry] = blame.groups(found)[0].entries
    acceptance = accepted.Acceptance(made.commits[1][:8], "why")
    assert accepted.Accepted((acceptance,)).reason_for(entry, history) == "why"


def test_the_released_confirmer_keeps_the_pairs_that_are_settled(made, monkeypatch):
    from pytensor_bench.histories.history import CommitHistory
    from pytensor_bench.tracking import confirming, records, timeline

    for place in range(2):
        made.store(place, {"a.B.time_c": [1, 2].__getitem__}, range(place))
    stored = timeline.Timeline(CommitHistory(str(made.repo)), records.read_all(made.results))
    asked = []
    monkeypatch.setattr(Confirmer, "_sides", lambda self, *commits: asked.append(commits))
    chosen = list(stored.series.values())
    confirmer = confirming.Confirmer(stored, None, chosen, made.commits, math.inf)
    confirmer.judge_steps()
    assert not asked
    confirmer.tie_to_anchors()
    assert set(asked) <= {tuple(made.commits[:2])}
