"""Storing what our commands measure as asv's results, beside asv's list of the benchmarks."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results
from asv.runner import BenchmarkResult

from pytensor_bench.asv_bridge import machine, saving
from pytensor_bench.asv_bridge.environment import ErasEnvironment
from pytensor_bench.measure.question import Observation
from pytensor_bench.measure.scheduler import Evidence
from pytensor_bench.measure.target import Target
from pytensor_bench.model.series import OK, Series
from pytensor_bench.store import evidence
from pytensor_bench.store.records import Notes
from pytensor_bench.store.result_store import ResultStore
from pytensor_bench.system.errors import BenchError


class Run:
    def __init__(
        self, conf: Any, repo: Any, commits: Sequence[str], machine_name: str | None = None
    ) -> None:
        self._conf, self._repo = conf, repo
        self._machine = machine.describe(Path(conf.results_dir), machine_name)
        self._environment = ErasEnvironment(conf, "auto", {}, {})
        self._discovery_commit, self.newest = self._newest_that_installs(commits)
        self._benchmarks: Any = None

    def results(self, journal: Evidence) -> evidence.Results:
        store = ResultStore(Path(self._conf.results_dir))
        return evidence.Results(store, vars(self._machine), self._keep, journal)

    def _keep(self, commit: str, observed: Mapping[Series, Observation]) -> None:
        """Store what workers have found, as if asv's runner had."""
        listed = {each["name"]: each for each in self.list_benchmarks()}
        with self._results_of(commit) as results:
            placement = self._environment.placement
            notes = Notes(placement.era.name if isinstance(placement, Target) else None)
            for series, observation in observed.items():
                benchmark, place, taken = (
                    listed[series.benchmark],
                    series.index or 0,
                    observation.head,
                )
                size = math.prod(map(len, benchmark["params"]))
                values: list[float | None] = [math.nan] * size
                samples: list[Any] = [None] * size
                numbers = list(samples)
                if taken.outcome == OK:
                    # asv works out the result from the samples, if it is given any number.
                    values[place], samples[place], numbers[place] = 0.0, list(taken.samples), 1
                elif taken.outcome.status == "broken":
                    values[place] = None
                result = BenchmarkResult(values, samples, numbers, 0, "", None)
                results.add_result(benchmark, result, selected_idx={place})
                notes.versions |= taken.versions
                notes.outcomes[series.name] = taken.outcome
                notes.costs[series.name] = round(observation.core_seconds, 1)
            results.unsaved = {commit: notes}
            saving.save(results, self._conf.results_dir)

    @contextlib.contextmanager
    def _results_of(self, commit: str) -> Iterator[Any]:
        environment = self._environment
        environment.install_project(self._conf, self._repo, commit)
        params = vars(self._machine) | {"python": environment.python}
        date = self._repo.get_date(commit)
        results = Results(params, {}, commit, date, environment.python, environment.name, {})
        try:
            saving.load(results, self._conf.results_dir)
            yield results
        except util.UserError as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise BenchError(f"{error} Restore or delete that file.") from None

    def _newest_that_installs(self, commits: Sequence[str]) -> tuple[str, Target]:
        for commit in reversed(commits):
            self._environment.install_project(self._conf, self._repo, commit)
            placement = self._environment.placement
            if isinstance(placement, Target):
                return commit, placement
            reason = placement.reason
        raise BenchError(f"No revision that was asked for can be measured: {reason}")

    def list_benchmarks(self) -> list[dict[str, Any]]:
        """Have asv find them and store its list. Nothing is written to the results before this."""
        if self._benchmarks is None:
            self._benchmarks = Benchmarks.discover(
                self._conf, self._repo, [self._environment], [self._discovery_commit]
            )
            self._machine.save(self._conf.results_dir)
            self._benchmarks.save()
        return list(self._benchmarks.values())
