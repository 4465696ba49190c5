"""What a job is handed: where its results are, and its way of measuring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytensor_bench._analysis.timeline import Timeline
from pytensor_bench._measure.measurer import Measurer
from pytensor_bench._model.ancestry import Ancestry
from pytensor_bench._model.series import Series
from pytensor_bench._store.result_store import ResultStore


@dataclass(frozen=True)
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

    @cached_property
    def series(self) -> dict[str, Series]:
        return {series.name: series for series in self.chosen}

    def timeline(self) -> Timeline:
        """The results as they are now. It does not follow what the job stores afterwards."""
        return Timeline(self.ancestry, self.store.records(), self.series)
