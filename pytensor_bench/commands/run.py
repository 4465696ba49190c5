import time
from collections.abc import Sequence

from pytensor_bench import console, limits
from pytensor_bench.asv_bridge import detecting
from pytensor_bench.asv_bridge.ledger import Ledger
from pytensor_bench.commands import recording
from pytensor_bench.commands.options import Options
from pytensor_bench.commands.publish import announce
from pytensor_bench.environments import eras
from pytensor_bench.histories.history import History, ReleaseHistory
from pytensor_bench.measuring.series import Series, exit_code
from pytensor_bench.reports import changes as changes_report
from pytensor_bench.tracking import changes, records
from pytensor_bench.tracking.confirming import Confirmer
from pytensor_bench.tracking.shards import Manifest
from pytensor_bench.tracking.timeline import Timeline
from pytensor_bench.units import count

# Two pairs of neighbours, one with a speed-up between them and one with a regression.
FIRST_TASTE = ("2.26.3", "2.26.4", "3.1.1", "3.1.2")
_LEAST_SECONDS_FOR_PAIRING = 180
# Pairing a series takes about that many times as long as asv took over it.
_PAIRING_OVER_MEASURING = 3


def run(names: Sequence[str], steps: int | None, confirm: bool, options: Options) -> int:
    ledger = recording.ledger_for(names, options)
    with ledger.opened():
        history, shard = ledger.history, options.shard
        commits = _commits(history, names, steps)
        asv_run = ledger.start(commits)
        suite = "full" if options.library else "core" if names else "quick"
        selected = options.choose(asv_run.newest, suite, history.project)
        chosen = shard.share_of(selected, records.read_all(ledger.results), commits)
        _warn_of_undrawn(ledger, commits)
        missing = _missing(ledger.timeline(chosen, commits), asv_run.machine, commits, chosen)
        recording.measure(asv_run, ledger, missing)

        timeline = ledger.timeline(chosen, commits)
        suspects = detecting.suspects(timeline)
        if confirm:
            deadline = time.monotonic() + _seconds_for_pairing(timeline, commits, names, options)
            sources = asv_run.newest.sources
            confirmer = Confirmer(
                timeline, sources, chosen, set(commits), deadline, options.threshold, shard.total
            )
            confirmer.judge_steps(suspects)
            confirmer.tie_to_anchors()
            confirmer.place_beside_direct_code()
            if not options.budget:
                confirmer._pursue(suspects)
        everything, own = ([each.name for each in part] for part in (selected, chosen))
        Manifest(shard.number, shard.total, "run", commits, everything, own).write(ledger.results)
        if shard.total == 1:
            ledger.publish()

    found = changes.worst_first(changes.courses(timeline, suspects))
    found = [change for change in found if change.head.commit in set(commits)]
    measured = [
        record
        for commit in commits
        for record in timeline.records.get(commit, ())
        if record.machine == asv_run.machine
    ]
    units = {series.name: series.unit for series in chosen}
    report = changes_report.report(measured, units, found, history)
    report.deliver(options.json_file, options.markdown_file)
    if shard.total == 1:
        announce(ledger.site)
    if any(change.kind == "slower" for change in found):
        return 1
    code = exit_code(each.outcome for record in measured for each in record.readings.values())
    if confirm and not code and (unsettled := sum(change._is_open for change in found)):
        console.note(
            f"error: The pairing left {count(unsettled, 'possible change')} unsettled. "
            "Run the same command again to go on, with a higher --budget or none."
        )
        return 2
    return code


def _commits(history: History, names: Sequence[str], steps: int | None) -> list[str]:
    if not names and isinstance(history, ReleaseHistory):
        names = FIRST_TASTE if history.project == "pytensor" else history.last_patches()
    named = {c for name in names or [history.default_branch()] for c in history.commits(name)}
    commits = history.in_order(named)
    if history.project == "pytensor":
        # Whatever is wrong with the oldest commit's place in history is wrong with the request.
        eras.fitting(history.revision(commits[0]).version)
    if steps is None or steps >= len(commits):
        limits.check_count(len(commits), limits.REVISIONS, "revisions", "Take some with --steps.")
        return commits
    last = len(commits) - 1
    return [commits[last - round(i * last / max(steps - 1, 1))] for i in reversed(range(steps))]


def _warn_of_undrawn(ledger: Ledger, commits: list[str]) -> None:
    for commit in sorted(set(commits) - ledger.drawn()):
        console.note(
            f"warning: {ledger.history.label(commit)} will not be on the graphs, which follow the "
            'first parents of the config\'s "branches".'
        )


def _missing(
    timeline: Timeline, machine: str, commits: list[str], chosen: list[Series]
) -> dict[str, list[Series]]:
    done = {
        (commit, name)
        for commit in commits
        for record in timeline.records.get(commit, ())
        for name, reading in record.readings.items()
        # A failure may have been this machine's, and a skip may have been withdrawn.
        if record.machine == machine and reading.outcome.status == "ok"
    }
    if done:
        console.note(f"Skipping {len(done)} results that are measured already")
    return {commit: [s for s in chosen if (commit, s.name) not in done] for commit in commits}


def _seconds_for_pairing(
    timeline: Timeline, commits: list[str], names: Sequence[str], options: Options
) -> float:
    if options.budget:
        return options.budget
    stored = (record for commit in commits for record in timeline.records.get(commit, ()))
    spent = sum(record.notes.costs.get(name, 0) for record in stored for name in record.readings)
    # The first taste should stay short.
    is_taste = not (names or options.library or options.repo)
    return max(_LEAST_SECONDS_FOR_PAIRING, 0 if is_taste else _PAIRING_OVER_MEASURING * spent)
