"""Where a series without a history must be measured besides the tip, or a night would go unseen."""

from collections import defaultdict
from collections.abc import Sequence

from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.series import Series, benchmark_of
from pytensor_bench.stats.pairs import is_in_doubt, judge
from pytensor_bench.store.records import Record
from pytensor_bench.store.versions import Versions


def baselines(
    chosen: Sequence[Series],
    records: Sequence[Record],
    versions: Versions,
    ancestry: Ancestry,
    tip: str,
    fork: str | None,
) -> dict[str, set[str]]:
    """By commit: where its old version was last judged, or where a rewritten branch began.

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
        ran = [(r, name) for r in on_branch for name in _ran_as(r, series.name, earlier)]
        settled = (record for record, name in ran if _is_settled(record, name))
        commit = next(settled, ran[-1][0]).commit if ran else None
        if not commit and any(_ran_as(record, series.name, earlier) for record in watched):
            commit = on_branch[-1].commit if on_branch else fork
        if commit and commit != tip:
            wanted[commit].add(series.name)
    return wanted


def _has_tried(record: Record, series: Series) -> bool:
    reading = record.readings.get(series.name)
    return reading is not None and reading.version == series.version


def _ran_as(record: Record, name: str, predecessors: set[str]) -> list[str]:
    names = [name, *(each for each in record.readings if benchmark_of(each) in predecessors)]
    return [n for n in names if n in record.readings and record.readings[n].value is not None]


def _is_settled(record: Record, name: str) -> bool:
    """Whether it was paired, and its pairs left nothing to follow up."""
    paired = {base: own[name] for base, own in record.notes.pairs.items() if name in own}
    return bool(paired) and all(
        not (judge(pairs).is_change or is_in_doubt(pairs))
        or name in record.notes.causes.get(base, ())
        for base, pairs in paired.items()
    )
