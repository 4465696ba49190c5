import time
from collections.abc import Sequence

from pytensor_bench import changes, confirming, console, records
from pytensor_bench.asv_bridge import configs
from pytensor_bench.asv_bridge.running import Ledger, Run
from pytensor_bench.commands.naming import is_folder
from pytensor_bench.commands.options import Options
from pytensor_bench.commands.publish import announce
from pytensor_bench.environments import eras
from pytensor_bench.errors import BenchError
from pytensor_bench.histories.history import CommitHistory, History
from pytensor_bench.histories.revisions import names_releases
from pytensor_bench.measuring.series import Outcome, Series, exit_code
from pytensor_bench.records import Record
from pytensor_bench.reports import changes as changes_report
from pytensor_bench.workspace import COMMITS_CONFIG, RELEASES_CONFIG, Workspace

# Two pairs of neighbours, one with a speed-up between them and one with a regression.
FIRST_TASTE = ("2.26.3", "2.26.4", "3.1.1", "3.1.2")
_LEAST_SECONDS_FOR_PAIRING = 180


def run(names: Sequence[str], steps: int | None, confirm: bool, options: Options) -> int:
    config = RELEASES_CONFIG if not options.repo and names_releases(names) else COMMITS_CONFIG
    if folder := next(filter(is_folder, names), None):
        raise BenchError(
            f"{folder} is a folder, and a graph needs commits. Commit the work and name it with "
            "--repo, or give the folder to `check` or `backends`."
        )
    workspace = Workspace.required()
    ledger = Ledger(configs.load(workspace, config, options.workload_files), options.repo)
    history = ledger.history
    history.update()
    commits = _commits(history, names, steps)
    asv_run = ledger.start(commits)
    chosen = options.choose(asv_run.newest, "core" if names else "quick")
    for commit, is_drawn in zip(commits, ledger.is_on_the_graphs(commits), strict=True):
        if not is_drawn:
            console.note(
                f"warning: {history.label(commit)} will not be on the graphs, which follow the "
                f'first parents of the "branches" in {config}.'
            )

    started = time.monotonic()
    _measure(asv_run, ledger, commits, chosen)
    stored = _current(records.read_all(ledger.results, asv_run.machine), chosen)
    relevant = [step for step in changes.steps(history, stored) if step.head.commit in commits]
    if confirm:
        # The first taste spends most of its time on installs, and should stay short.
        seconds = max(_LEAST_SECONDS_FOR_PAIRING, time.monotonic() - started if names else 0)
        confirming.confirm(history, asv_run.newest.sources, chosen, relevant, seconds)
    ledger.publish()

    found = changes.among(relevant)
    measured = [record for commit in commits for record in stored if record.commit == commit]
    units = {series.name: series.unit for series in chosen}
    report = changes_report.report(measured, units, found, history.label)
    report.deliver(options.json_file, options.markdown_file)
    announce(ledger.site, workspace.root / config)
    if any(change.kind == "slower" for change in found):
        return 1
    return exit_code(each.outcome for record in measured for each in record.readings.values())


def _commits(history: History, names: Sequence[str], steps: int | None) -> list[str]:
    if not names:
        names = [history.default_branch()] if isinstance(history, CommitHistory) else FIRST_TASTE
    commits = history.in_order({commit for name in names for commit in history.commits(name)})
    # Whatever is wrong with the oldest commit's place in history is wrong with the request.
    eras.fitting(history.revision(commits[0]).version)
    if steps is None or steps >= len(commits):
        return commits
    last = len(commits) - 1
    return [commits[last - round(i * last / max(steps - 1, 1))] for i in reversed(range(steps))]


def _measure(asv_run: Run, ledger: Ledger, commits: list[str], chosen: list[Series]) -> None:
    done = {
        (record.commit, name)
        for record in _current(records.read_all(ledger.results, asv_run.machine), chosen)
        for name, reading in record.readings.items()
        # A failure may have been this machine's, and a skip may have been withdrawn.
        if reading.outcome.status == "ok"
    }
    if known := sum(commit in commits for commit, _ in done):
        console.note(f"Skipping {known} results that are measured already")
    missing = {commit: [s for s in chosen if (commit, s.name) not in done] for commit in commits}
    # Skips take no time, and would make the estimate too short.
    timed = {series.name for series in chosen if not series.skip}
    progress = console.Progress(sum(s.name in timed for todo in missing.values() for s in todo))
    for commit in filter(missing.get, commits):
        label = ledger.history.label(commit)

        def show(series: Series, outcome: Outcome, label: str = label) -> None:
            if series.name in timed:
                progress.step(f"{label} {series.name}: {outcome.status}")

        asv_run.measure(commit, missing[commit], show)


def _current(stored: list[Record], chosen: list[Series]) -> list[Record]:
    versions = {series.name: series.version for series in chosen}
    return [record.only(versions.get) for record in stored]
