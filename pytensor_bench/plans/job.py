"""What the plans of a history are handed: its results, and a scheduler that adds to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.measure.question import threshold_of
from pytensor_bench.measure.scheduler import Scheduler
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.series import Series
from pytensor_bench.revisions.history import History
from pytensor_bench.signatures.code import Code
from pytensor_bench.store.evidence import Results
from pytensor_bench.store.records import Record
from pytensor_bench.store.result_store import ResultStore


@dataclass
class Job:
    results: Results
    # Its evidence is those results.
    scheduler: Scheduler
    history: History
    ancestry: Ancestry
    # A commit's date, as asv stores it.
    date_of: Callable[[str], int]
    chosen: Sequence[Series]
    # Without one, each series' usual threshold.
    threshold: float | None = None
    # Without it, nothing is known to be identical.
    code: Code | None = None
    # By series and head, why two commits that both have values could not be paired.
    unpaired: dict[tuple[str, str], str | None] = field(default_factory=dict, init=False)
    # The last reading of the results. Most steps of most nights store nothing new.
    _records: list[Record] = field(default_factory=list, init=False)
    _timeline: Timeline | None = field(default=None, init=False)
    _trends: dict[str, Trend] | None = field(default=None, init=False)

    @property
    def store(self) -> ResultStore:
        return self.results.store

    @property
    def machine(self) -> str:
        return self.results.machine["machine"]

    @cached_property
    def series(self) -> dict[str, Series]:
        return {series.name: series for series in self.chosen}

    @cached_property
    def thresholds(self) -> dict[str, float]:
        return {series.name: threshold_of(series, self.threshold) for series in self.chosen}

    def timeline(self) -> Timeline:
        """The results as they are now. It does not follow what is stored afterwards."""
        records = self.store.records()
        if self._timeline is None or list(map(id, records)) != list(map(id, self._records)):
            self._records, self._trends = records, None
            self._timeline = Timeline(self.ancestry, records, self.series, self.thresholds)
        return self._timeline

    def trends(self) -> dict[str, Trend]:
        timeline = self.timeline()
        self._trends = changes.trends(timeline) if self._trends is None else self._trends
        return self._trends
