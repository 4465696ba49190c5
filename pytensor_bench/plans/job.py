"""What a job is handed: where its results are, and its way of measuring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pytensor_bench.analysis import changes
from pytensor_bench.analysis.changes import Trend
from pytensor_bench.analysis.timeline import Timeline
from pytensor_bench.measure.measurer import Measurer
from pytensor_bench.model.ancestry import Ancestry
from pytensor_bench.model.series import Series
from pytensor_bench.store.records import Record
from pytensor_bench.store.result_store import ResultStore


@dataclass
class Job:
    store: ResultStore
    ancestry: Ancestry
    measurer: Measurer
    chosen: Sequence[Series]
    # Without one, each series' usual threshold.
    threshold: float | None = None
    # Among how many machines the selection, and so the error rate, is split.
    shards: int = 1
    # The name and the hardware of the machine that measures. Without them, each result's own.
    machine: Mapping[str, str] | None = None

    # The last reading of the results. Most steps of most nights store nothing new.
    _records: list[Record] = field(default_factory=list, init=False)
    _timeline: Timeline | None = field(default=None, init=False)
    _trends: dict[str, Trend] | None = field(default=None, init=False)

    @cached_property
    def series(self) -> dict[str, Series]:
        return {series.name: series for series in self.chosen}

    def timeline(self) -> Timeline:
        """The results as they are now. It does not follow what the job stores afterwards."""
        records = self.store.records()
        if self._timeline is None or list(map(id, records)) != list(map(id, self._records)):
            self._records, self._trends = records, None
            self._timeline = Timeline(self.ancestry, records, self.series)
        return self._timeline

    def trends(self) -> dict[str, Trend]:
        timeline = self.timeline()
        self._trends = changes.trends(timeline) if self._trends is None else self._trends
        return self._trends
