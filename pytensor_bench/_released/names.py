"""Released helpers that worked on a series' name, and module variables that nothing reads now."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytensor_bench._store import listing
from pytensor_bench._store.records import Notes
from pytensor_bench.site import _contents

before_note: list[Callable[[], None]] = []
published: set[tuple[str, str]] = set()
unsaved: defaultdict[str, Notes] = defaultdict(Notes)


def workload_of(series: str) -> str:
    return listing.described(series).workload


def implementation_of(series: str) -> str:
    return _contents.label_of(listing.described(series))


def address(series: str) -> str:
    return _contents.chart_of(listing.described(series))


def current_versions(conf: Any) -> Callable[[str], str | None]:
    series = listing.series_in(listing.read(Path(conf.results_dir)))
    return {name: each.version for name, each in series.items()}.get
