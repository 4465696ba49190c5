"""The end of a watch, on one machine or after a merge: the alerts, the site and the report."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pytensor_bench.analysis.alerts import Review
from pytensor_bench.asv_bridge import tracked_tests
from pytensor_bench.asv_bridge.project import Project
from pytensor_bench.cli.options import Options, concluded
from pytensor_bench.cli.publish import announce
from pytensor_bench.model.finding import Finding
from pytensor_bench.model.verdict import Verdict
from pytensor_bench.plans import watch
from pytensor_bench.reports import watch as reports
from pytensor_bench.reports.noise import noted
from pytensor_bench.store.watch_state import Alert
from pytensor_bench.system import storage


def conclude(
    project: Project,
    tip: str | None,
    failure: str | None,
    options: Options,
    selected: Collection[str] = (),
) -> int:
    """`selected` is what the watch was to measure. If that is not known, all that is listed."""
    store, selected = project.store, selected or project.store.series()
    reviewed = watch.review(store, project.ancestry(), selected, project.accepted, tip)
    opened, closed = update_alerts(project, reviewed, options)
    state = replace(
        reviewed.state, ran=storage.now(), tip=tip or reviewed.state.tip, failure=failure
    )
    store.save_watch_state(state)
    # The report comes first, since an alert is raised only once.
    options.deliver(noted(reports.report(state, opened, closed)))
    project.publish()
    announce(project.site)
    if failure:
        # Even beside a new alert, or the scheduled job would pass.
        return concluded([], failure)
    return concluded([Verdict.SLOWER for _ in opened], None)


def update_alerts(
    project: Project, reviewed: Review, options: Options
) -> tuple[list[str], list[str]]:
    repeated = replace(options, threshold=None).repeated()

    def write_alert(findings: Sequence[Finding]) -> Alert:
        is_test = reviewed.timeline.series[findings[0].series].role == "test"
        tests = tracked_tests.as_options(project.conf) if is_test else []
        return reports.alert(project.history, findings, [*repeated, *tests])

    return watch.update_alerts(reviewed, write_alert, storage.now())
