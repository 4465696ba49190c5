"""Where a series without a history must be measured besides the tip, or a night would go unseen."""

from collections import defaultdict
from collections.abc import Sequence

from pytensor_bench._model.ancestry import Ancestry
from pytensor_bench._model.series import Series, benchmark_of
from pytensor_bench._store.records import Record
from pytensor_bench._store.versions import Versions


def baselines(
    chosen: Sequence[Series],
    records: Sequence[Record],
    versions: Versions,
    ancestry: Ancestry,
    tip: str,
    fork: str | None,
) -> dict[str, set[str]]:
    """By commit: where its earlier version or name last ran, or where a rewritten branch began.

    `fork` is where the last night's tip and this one part, if they do.
    """
    watched = [record for record in records if record.notes.is_watched]
    on_branch = [record for record in watched if ancestry.leads_to(record.commit, tip)]
    on_branch.sort(key=lambda record: -ancestry.places[record.commit])
    wanted = defaultdict(set)
    for series in chosen:
        if any(_has_tried(record, series) for record in on_branch):
            continue
        earlier = versions.predecessors(series.benchmark)
        commit = next((r.commit for r in on_branch if _has_run(r, series.name, earlier)), None)
        if not commit and any(_has_run(record, series.name, earlier) for record in watched):
            commit = on_branch[-1].commit if on_branch else fork
        if commit and commit != tip:
            wanted[commit].add(series.name)
    return wanted


def _has_tried(record: Record, series: Series) -> bool:
    reading = record.readings.get(series.name)
    return reading is not None and reading.version == series.version


def _has_run(record: Record, name: str, predecessors: set[str]) -> bool:
    names = [name, *(each for each in record.readings if benchmark_of(each) in predecessors)]
    return any(each.value is not None for each in filter(None, map(record.readings.get, names)))
