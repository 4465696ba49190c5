"""The end of a watch, on one machine or after a merge: the alerts, the site and the report."""

from dataclasses import replace

from pytensor_bench._analysis import blame, changes
from pytensor_bench._analysis.blame import Entry
from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._cli.options import Options
from pytensor_bench._cli.publish import announce
from pytensor_bench._store import watch_state
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system import console, storage
from pytensor_bench.asv_bridge._project import Project
from pytensor_bench.reports import alerts as wording


def conclude(project: Project, tip: str | None, failure: str | None, options: Options) -> int:
    path = watch_state.file_for(project.results)
    state = WatchState.read(path)
    has_results = (project.results / "benchmarks.json").exists()
    timeline = project.timeline(None if has_results else [])
    opened, closed = update_alerts(state, project, timeline, options)
    state.ran, state.tip, state.failure = storage.now(), tip or state.tip, failure
    state.write(path)
    # The report comes first, since an alert is raised only once.
    wording.report(state, opened, closed).deliver(options.json_file, options.markdown_file)
    project.publish()
    announce(project.site)
    if failure:
        console.note(f"error: {failure}")
    return 2 if failure else 1 if opened else 0


def update_alerts(
    state: WatchState, project: Project, timeline: Timeline, options: Options
) -> tuple[list[str], list[str]]:
    history = project.history
    found = changes.worst_first(changes.courses(timeline))
    by_commit: dict[str, list[Entry]] = {}
    for group in blame.groups(change for change in found if change.causes):
        by_commit.setdefault(group.after, []).extend(filter(lambda e: e.is_bad, group.entries))
    repeated = replace(options, threshold=None).repeated()
    due = {}
    for commit, entries in by_commit.items():
        standing = [
            e for e in entries if not (e.undone_at or project.accepted.reason_for(e, history))
        ]
        if standing:
            due[commit] = wording.alert(history, standing, repeated)

    def why_over(commit: str) -> str:
        entries = by_commit.get(commit, [])
        if reason := next(
            filter(None, (project.accepted.reason_for(e, history) for e in entries)), None
        ):
            return f"Accepted: {reason}"
        if undone_at := next((entry.undone_at for entry in entries if entry.undone_at), None):
            return f"Recovered by {history.label(undone_at)}."
        if commit not in project.drawn():
            return "The commit is no longer on the branch."
        return "The results that showed it are gone, or are of a benchmark that has changed since."

    return state.update(due, why_over)
