"""asv's site with our pages in it, built aside so that a failure leaves the old site standing."""

import copy
import gc
import json
import time
from pathlib import Path
from typing import Any

from asv.commands.publish import Publish
from asv.console import log
from asv.repo import get_repo

from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.asv_bridge import paired_graphs, raw_steps, repos, tracked_tests
from pytensor_bench.asv_bridge.ancestry import ancestry_of
from pytensor_bench.model.series import benchmark_of
from pytensor_bench.revisions import git
from pytensor_bench.revisions.history import History
from pytensor_bench.site import asv_notices, asv_pages, building, folder
from pytensor_bench.site.contents import Contents
from pytensor_bench.store import listing, machines, records, watch_state
from pytensor_bench.store.accepted import Accepted
from pytensor_bench.system import console, storage
from pytensor_bench.system.errors import BenchError
from pytensor_bench.system.units import count

_publish = Publish.run
# asv finds its publisher among the subclasses of its own.
__all__ = ["publish", "raw_steps"]


def publish(conf: Any, range_spec: Any = None, pull: bool = True, repo: Any = None) -> None:
    site, results = Path(conf.html_dir).resolve(), Path(conf.results_dir)
    with storage.sole_writer(results), folder.replacing(site) as scratch:
        # The collector would go through millions of records again and again, and free none.
        gc.disable()
        try:
            _build(conf, repo or get_repo(conf), range_spec, pull, scratch)
        finally:
            gc.enable()


def _build(conf: Any, repo: Any, range_spec: Any, pull: bool, scratch: Path) -> None:
    started, results = time.monotonic(), Path(conf.results_dir)
    stored, damaged = records.read_with_damaged(results)
    watch = watch_state.WatchState.read(watch_state.file_for(results))
    if not (stored or watch.ran):
        raise BenchError(f"There are no results in {results} yet. Run some benchmarks first.")
    if pull:
        repo.pull()
    history, ancestry = repos.history_of(conf, repo), ancestry_of(conf, repo)
    if left_out := _why_left_out(history, {record.commit for record in stored} - ancestry.drawn):
        console.note(f"warning: {left_out}")
    if isinstance(range_spec, str):
        in_range = set(repo.get_hashes_from_range(range_spec))
        stored = [record for record in stored if record.commit in in_range]
    # asv can't place the others, but what their searches found on the branch still counts.
    drawn = [record for record in stored if record.commit in ancestry.drawn]
    benchmarks = listing.read(results) if drawn else {}
    draft = copy.copy(conf)
    draft.html_dir = str(scratch / "new")
    draft.results_dir = str(_for_asv(drawn, benchmarks, scratch / "results"))
    timeline = Timeline(ancestry, stored, listing.series_in(benchmarks))
    draft.paired = paired_graphs.Paired(timeline)
    asv_started = time.monotonic()
    _publish(draft, range_spec, False)
    asv_seconds = time.monotonic() - asv_started - draft.paired.seconds

    contents = Contents(
        timeline,
        draft.paired.trends,
        benchmarks,
        watch,
        Accepted.read(conf.accepted_file),
        [path.relative_to(results) for path in damaged],
        watch_state.pages_for(results),
        history,
        left_out,
        getattr(conf, "is_example", False),
        _address(conf),
        tracked_tests.as_options(conf),
    )
    building.build(scratch / "new", contents)
    asv_pages.adapt(scratch / "new", set(timeline.commits))
    asv_notices.add(scratch / "new", draft.paired.tallies, contents)
    own_seconds = time.monotonic() - started - asv_seconds
    log.info(f"asv's pages took {asv_seconds:.1f} s, and pytensor-bench's {own_seconds:.1f} s")


def _address(conf: Any) -> str | None:
    address = getattr(conf, "site_url", None)
    if address is not None and not str(address).startswith(("https://", "http://")):
        raise BenchError(
            'The config\'s "site_url" is not a web address. Give the one at which its site is '
            'served, such as "https://example.org/commits/".'
        )
    return address


def _why_left_out(history: History, commits: set[str]) -> str | None:
    if not commits:
        return None
    known = len(git.present(history.repo, sorted(commits)))
    reasons = {
        'not on the first parents of the config\'s "branches"': known,
        "not in the repository, which may be another one, or rewritten": len(commits) - known,
    }
    why = ", and ".join(f"{number} {reason}" for reason, number in reasons.items() if number)
    return f"The results of {count(len(commits), 'commit')} are left out: {why}. They stay stored."


def _for_asv(stored: list[records.Record], benchmarks: dict[str, Any], results: Path) -> Path:
    """The whole files, and the benchmarks that were run: asv would draw a blank for each other."""
    tried = {benchmark_of(name) for name in set().union(*(each.readings for each in stored))}
    results.mkdir(parents=True)
    for record in stored:
        machine = results / record.machine
        if not machine.exists():
            machine.mkdir()
            # The file has all that machine.json does, and may have outlived it.
            params = json.loads(record.path.read_bytes())["params"]
            facts = {"machine": record.machine} | machines.hardware_in(params)
            machines.write(machine, facts)
        link = machine / record.path.name
        if not link.exists():
            link.symlink_to(record.path.resolve())
    # asv's pages would render markup in a name or a parameter. Ours show those as text.
    kept = {
        name: each
        for name, each in benchmarks.items()
        if name in tried and "<" not in f"{name} {each['params']} {each.get('pretty_name')}"
    }
    listing.save(results, kept)
    return results
