"""Whether a workload file goes on with its history: the work decides, and not the file's text."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytensor_bench.environments.installs import ensure_install
from pytensor_bench.measure import catalogue
from pytensor_bench.measure.target import Sources, Target
from pytensor_bench.measure.worker import Worker
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.history import History
from pytensor_bench.store import listing, records
from pytensor_bench.store.formats import DamagedError
from pytensor_bench.system import console
from pytensor_bench.system.errors import BenchError

# Under this key, asv's list says of each file's benchmarks what work they stand for.
NOTE = "file"


def sources_of(conf: Any, history: History, commit: str) -> Sources:
    """They are looked at on first use. `conf.work` then has the note for each file."""
    if conf.work is not None or not conf.sources.workload_files or history.project != "pytensor":
        return conf.sources
    try:
        stored = listing.read(Path(conf.results_dir))
    except DamagedError:
        stored = {}
    target = Target(ensure_install(history.revision(commit)), conf.sources)
    calls = {s.process: s for s in catalogue.all_series(target) if _is_first_call(s)}
    notes = {name: _note(target, each, stored.get(each.benchmark)) for name, each in calls.items()}
    conf.work = {name: note for name, note in notes.items() if note}
    revisions = tuple((name, note["revision"]) for name, note in conf.work.items())
    conf.sources = replace(conf.sources, revisions=revisions)
    return conf.sources


def _is_first_call(series: Series) -> bool:
    return series.benchmark == f"user.{series.process}.time_c"


def _note(target: Target, series: Series, stored: dict[str, Any] | None) -> dict[str, Any]:
    """Empty if the file names its own revision, or can't be read."""
    old = (stored or {}).get(records.KEY, {}).get(NOTE)
    note = _work(target, series, old["reads"] if old else [])
    if not note:
        return {}
    # A list from an earlier release has no note, and its version is that of the file's text.
    is_same = (
        old["work"] == note["work"] if old else (stored or {}).get("version") == series.version
    )
    if old and is_same and old["has_run"]:
        return old
    # A file that fails on this revision is taken to read what it did before.
    whole = _work(target, series, None)
    note = (whole or note) | {"has_run": bool(whole)}
    if is_same or (old and old["work"] == note["work"]):
        return note | {"revision": (old or note)["revision"]}
    if stored:
        console.note(
            f"{series.workload} does other work than its stored results, so it starts a new "
            "history. Its code, a module beside it or its data has changed."
        )
    return note | {"revision": note["work"]} if note["reads"] else note


def _work(target: Target, series: Series, reads: list[str] | None) -> dict[str, Any]:
    layer = series.layer if reads is None else None
    with contextlib.suppress(BenchError), Worker(target, layer) as worker:
        return worker.ask("work", series.timeout, name=series.name, reads=reads)
    return {}
