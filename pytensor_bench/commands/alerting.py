"""The end of a watch, on one machine or after a merge: the alerts, the site and the report."""

from dataclasses import replace

from pytensor_bench import console, storage
from pytensor_bench.asv_bridge.ledger import Ledger
from pytensor_bench.commands.options import Options
from pytensor_bench.commands.publish import announce
from pytensor_bench.reports import alerts as wording
from pytensor_bench.tracking import alerts, blame, changes
from pytensor_bench.tracking.alerts import Watch
from pytensor_bench.tracking.blame import Entry
from pytensor_bench.tracking.timeline import Timeline


def conclude(ledger: Ledger, tip: str | None, failure: str | None, options: Options) -> int:
    path = alerts.file_for(ledger.results)
    state = Watch.read(path)
    has_results = (ledger.results / "benchmarks.json").exists()
    timeline = ledger.timeline(None if has_results else [])
    opened, closed = update_alerts(state, ledger, timeline, options)
    state.ran, state.tip, state.failure = storage.now(), tip or state.tip, failure
    state.write(path)
    # The report comes first, since an alert is raised only once.
    wording.report(state, opened, closed).deliver(options.json_file, options.markdown_file)
    ledger.publish()
    announce(ledger.site)
    if failure:
        console.note(f"error: {failure}")
    return 2 if failure else 1 if opened else 0


def update_alerts(
    state: Watch, ledger: Ledger, timeline: Timeline, options: Options
) -> tuple[list[str], list[str]]:
    history = ledger.history
    found = changes.worst_first(changes.courses(timeline))
    by_commit: dict[str, list[Entry]] = {}
    for group in blame.groups(change for change in found if change.causes):
        by_commit.setdefault(group.after, []).extend(filter(lambda e: e.is_bad, group.entries))
    repeated = replace(options, threshold=None).repeated()
    due = {}
    for commit, entries in by_commit.items():
        standing = [
            e for e in entries if not (e.undone_at or ledger.accepted.reason_for(e, history))
        ]
        if standing:
            due[commit] = wording.alert(history, standing, repeated)

    def why_over(commit: str) -> str:
        entries = by_commit.get(commit, [])
        if reason := next(
            filter(None, (ledger.accepted.reason_for(e, history) for e in entries)), None
        ):
            return f"Accepted: {reason}"
        if undone_at := next((entry.undone_at for entry in entries if entry.undone_at), None):
            return f"Recovered by {history.label(undone_at)}."
        if commit not in ledger.drawn():
            return "The commit is no longer on the branch."
        return "The results that showed it are gone, or are of a benchmark that has changed since."

    return state.update(due, why_over)
