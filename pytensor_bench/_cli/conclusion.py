"""The end of a watch, on one machine or after a merge: the alerts, the site and the report."""

import functools
from dataclasses import replace

from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._cli.options import Options
from pytensor_bench._cli.publish import announce
from pytensor_bench._jobs import watch
from pytensor_bench._store.watch_state import WatchState
from pytensor_bench._system import console, storage
from pytensor_bench.asv_bridge._project import Project
from pytensor_bench.reports import _watch


def conclude(project: Project, tip: str | None, failure: str | None, options: Options) -> int:
    store = project.store
    state = store.watch_state()
    timeline = Timeline(project.ancestry(), store.records(), store.series())
    opened, closed = update_alerts(state, project, timeline, options)
    state.ran, state.tip, state.failure = storage.now(), tip or state.tip, failure
    store.save_watch_state(state)
    # The report comes first, since an alert is raised only once.
    _watch.report(state, opened, closed).deliver(options.json_file, options.markdown_file)
    project.publish()
    announce(project.site)
    if failure:
        console.note(f"error: {failure}")
    return 2 if failure else 1 if opened else 0


def update_alerts(
    state: WatchState, project: Project, timeline: Timeline, options: Options
) -> tuple[list[str], list[str]]:
    repeated = replace(options, threshold=None).repeated()
    write_alert = functools.partial(_watch.alert, project.history, options=repeated)
    return watch.update_alerts(state, timeline, project.accepted, write_alert, storage.now())
